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
    Count clip_checked, clipped;
    Count opens, outages;  ///< How often the source was opened, and was lost or would not open.
    Count refusals;        ///< The outages in which the radio was there, but refused a setting.
    Count reconnects;      ///< How often a live source's samples came back.
    Count failovers;
    Count slot_bytes_read;  ///< By the capture thread, since the last batch was collected.
    Count gpu_bytes_read;   ///< Those of them that were the GPU's, and what its engine read.

    /// Of the source itself, without a converter's offset.
    std::atomic<double> center_hz, sample_rate_hz;

    // On the steady clock.
    std::atomic<std::int64_t> last_heard_ns;       ///< When the source last gave samples.
    std::atomic<std::int64_t> in_source_since_ns;  ///< 0 between calls to a live source.
    std::atomic<std::int64_t> computing_since_ns;  ///< 0 while no batch is due.
};

}  // namespace spectrad
