#pragma once

#include "core/messages.h"

namespace spectrad {

/// A pipeline as its operator sees it: its status, and what is not on the wire.
struct Snapshot {
    Status status;
    bool has_engine = false;  ///< Until it has, the status names no backend.
    bool stalled = false;     ///< It is `running`, but has stopped making progress.
    std::uint64_t opens = 0, outages = 0, reconnects = 0, failovers = 0;
    double center_hz = 0, sample_rate_hz = 0;
};

}  // namespace spectrad
