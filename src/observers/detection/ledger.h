#pragma once

#include <cstdint>
#include <vector>

namespace spectrad::detection {

/// The time that one spectrum stands for.
struct Moment {
    std::int64_t time_ns = 0;
    double start_s = 0;  ///< On a clock that is never stepped.
    double length_s = 0;

    double end_s() const { return start_s + length_s; }
};

/// A signal that has ended, or has lasted long enough to be announced.
struct Signal {
    std::uint64_t id = 0;
    bool ended = false;
    std::int64_t time_ns = 0;
    double duration_s = 0, center_hz = 0, bandwidth_hz = 0, peak_db = 0;
};

/// What the ranges of one pipeline share.
struct Ledger {
    std::uint64_t last_id = 0, ended = 0, dropped = 0;
    std::size_t tracks = 0;
    std::vector<Signal> news;
};

}  // namespace spectrad::detection
