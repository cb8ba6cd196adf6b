#pragma once

#include "core/messages.h"

namespace spectrad {

/// A pipeline as its operator sees it: its status, and what is not on the wire.
struct Snapshot {
    Status status;
    bool has_engine = false;   ///< Until it has, the status names no backend.
    bool stalled = false;      ///< It should be making progress, and only a restart can help.
    bool driver_hung = false;  ///< A call into its source is long overdue, in whatever state.
    std::uint64_t opens = 0, outages = 0, refusals = 0, reconnects = 0, failovers = 0;
    std::uint64_t gpu_bytes_read = 0;
    double center_hz = 0, sample_rate_hz = 0;
    /// Why spectra are wrong or missing just now, though the source is there.
    std::optional<std::string> data_problem;
};

}  // namespace spectrad
