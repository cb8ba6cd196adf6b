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
    std::atomic<bool> withheld_for_rate;  ///< The last one was, and not for its values.
    Count compute_ns, signal_ns;
    Count failovers;
    Count slot_bytes_read;  ///< By the capture thread, since the last batch was collected.
    Count gpu_bytes_read;   ///< Those of them that were the GPU's, and what its engine read.

    /// On the steady clock; 0 while no batch is due.
    std::atomic<std::int64_t> computing_since_ns;
};

}  // namespace spectrad
