#pragma once

#include <atomic>
#include <cstdint>

namespace spectrad {

/// A run's totals. The capture and compute threads add to them, and any thread reads them.
struct Counters {
    using Count = std::atomic<std::uint64_t>;

    /// Once nothing is in flight, this is the sum of the three below.
    Count position;
    Count used, lost, discarded;
    Count lost_in_capture;  ///< The part of `lost` that never reached a slot.

    Count spectra, withheld;
    Count compute_ns, signal_ns;
    Count clip_checked, clipped;
    /// When a live source last gave samples, on the steady clock.
    std::atomic<std::int64_t> last_heard_ns;
};

}  // namespace spectrad
