#pragma once

#include <cstdint>
#include <vector>

#include "core/event.h"

namespace spectrad::detection {

/// The time that one spectrum stands for.
struct Moment {
    std::int64_t time_ns = 0;
    double start_s = 0;  ///< On a clock that is never stepped.
    double length_s = 0;
    std::uint64_t first_sample = 0;

    double end_s() const { return start_s + length_s; }
};

/// What the ranges of one pipeline share.
struct Ledger {
    std::uint64_t last_id = 0, ended = 0, dropped = 0;
    std::size_t tracks = 0;
    std::vector<SignalEvent> news;
    std::vector<FloorChange> floor_changes;
};

}  // namespace spectrad::detection
