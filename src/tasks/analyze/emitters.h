#pragma once

#include <cstdint>
#include <vector>

#include "tasks/analyze/typical.h"

namespace spectrad::analyze {

/// What is listed of a signal.
struct Signal {
    std::int64_t time_ns = 0;
    double duration_s = 0, center_hz = 0, bandwidth_hz = 0, peak_db = 0;

    std::int64_t end_ns() const { return time_ns + std::llround(duration_s * 1e9); }
};

/// The signals on one frequency.
struct Emitter {
    double center_hz = 0;  ///< The mean of theirs.
    std::uint64_t count = 0;
    Typical bandwidth_hz, duration_s, period_s;
    double on_air_s = 0;  ///< Time that two of them share counts once.
    Signal strongest;
    std::int64_t first_ns = 0, latest_ns = 0, end_ns = 0;  ///< Two starts, and the last end.
};

/// Sorts signals by their frequency, in bounded memory.
class Emitters {
public:
    Emitters() = default;
    /// Keeps signals apart if one is over so many times as wide as the other.
    explicit Emitters(double most_width_ratio) : most_width_ratio_{most_width_ratio} {}

    /// Those of one frequency come in the order of time. A signal is the nearest emitter's whose
    /// centre is within half the narrower one's bandwidth.
    void add(const Signal& signal);

    /// By ascending frequency.
    std::vector<const Emitter*> all() const;
    /// So many of the least busy were forgotten, for want of room.
    std::uint64_t dropped() const noexcept { return dropped_; }

private:
    void make_room();

    double most_width_ratio_ = 0;  ///< 0 for any.
    std::multimap<double, Emitter> by_center_;
    std::uint64_t dropped_ = 0;
};

}  // namespace spectrad::analyze
