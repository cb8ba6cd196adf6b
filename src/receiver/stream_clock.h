#pragma once

#include <cstdint>
#include <optional>

namespace spectrad {

/// The machine's two clocks. A test supplies its own, to run a day in seconds.
class SystemClocks {
public:
    virtual ~SystemClocks() = default;
    virtual std::int64_t steady_ns() const noexcept;
    /// UTC minus the steady clock, which changes only when the system clock is stepped.
    /// None if the two could not be read close enough together.
    virtual std::optional<std::int64_t> utc_offset_ns() const noexcept;
};

const SystemClocks& system_clocks();

/// The times of a stream's positions, for as long as its clock needs no correction.
struct TimeLine {
    std::int64_t position = 0, time_ns = 0;  ///< One point on it.
    double rate_hz = 0;                      ///< 0 until a time is known.

    std::int64_t time_ns_at(std::uint64_t other) const noexcept;
};

/// Gives each position in a stream its time.
class StreamClock {
public:
    /// From here on, `position` is at `time_ns` and the samples after it follow at `rate_hz`.
    void anchor(std::uint64_t position, std::int64_t time_ns, double rate_hz) noexcept;
    bool anchored() const noexcept { return line_.rate_hz > 0; }
    const TimeLine& line() const noexcept { return line_; }

    /// The samples after `position` follow at this rate. What is known of their delay stays.
    void keep_pace(std::uint64_t position, double rate_hz) noexcept;
    /// Positions from here on are that many higher, and keep their times.
    void renumber(std::uint64_t samples) noexcept {
        line_.position += static_cast<std::int64_t>(samples);
    }

    std::int64_t time_ns(std::uint64_t position) const noexcept {
        return line_.time_ns_at(position);
    }

    /// Follows a live stream, whose samples before `position` had all come by `arrival_ns`.
    ///
    /// Samples arrive late by a varying delay, but never early. So the clock is moved back at once
    /// when they seem early, and forward only by the least delay seen in half a second. That tracks
    /// a drifting crystal and unreported loss, and is not misled by bursts.
    ///
    /// True if the delay has just leapt. Only the next few arrivals tell a backlog, which shrinks,
    /// from a hole that the source did not report: call judge_leap() after those.
    bool follow(std::uint64_t position, std::int64_t arrival_ns) noexcept;
    /// Moves the clock over the hole, if it was one.
    void judge_leap() noexcept;

    /// How many samples a live stream would have had to lose for `position` to be due now.
    std::uint64_t samples_behind(std::uint64_t position, std::int64_t now_ns) const noexcept;

private:
    struct Watch {
        std::int64_t start_ns, least_delay_ns;
        std::int64_t earlier_least_ns = INT64_MAX;  ///< That of the half second before.
    };

    struct Leap {
        std::int64_t first_delay_ns, least_delay_ns;
        int arrivals;
    };

    void watch(std::uint64_t position, std::int64_t arrival_ns, std::int64_t delay_ns) noexcept;

    TimeLine line_;
    std::optional<Watch> watch_;
    std::optional<Leap> leap_;
    std::int64_t last_delay_ns_ = 0;
};

}  // namespace spectrad
