#pragma once

#include <cstdint>
#include <optional>

namespace spectrad::analyze {

/// A time as the user gave it: by the clock, since 1970, or else from the input's start.
struct Moment {
    std::int64_t ns = 0;
    bool by_clock = false;
    bool has_zone = false;  ///< It ended in Z or an offset, so `ns` is in UTC.
    bool undated = false;   ///< It is a time of day, and `ns` counts from a midnight.
};

/// --start, and --end or --duration.
struct TimeRange {
    Moment start;
    std::optional<Moment> end;
    std::optional<std::int64_t> duration_ns;

    /// With dates for times of day, and an end for a duration. The input's clock begins at
    /// `first_ns`, and is `zone_ns` ahead of UTC. The start is the next such time from the first
    /// minute on, or with `on_first_day` that day's even if it had passed. The end follows it.
    TimeRange dated(std::int64_t first_ns, std::int64_t zone_ns, bool on_first_day = false) const;
};

}  // namespace spectrad::analyze
