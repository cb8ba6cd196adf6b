#pragma once

#include <span>

#include "views/pictures/frequency_scale.h"
#include "views/ticks.h"

namespace spectrad::report {

/// From `at_s` on, the clock shows the axis's time plus `offset_s`.
struct ClockChange {
    double at_s = 0;
    double offset_s = 0;
};

/// In µs, ms, s, min or h. The values stay in seconds.
Ticks elapsed_ticks(Extent seconds, unsigned most);

/// At round times of a clock, whose seconds count from 1970. The first label of each day has the
/// date on a second line. `changes` are in order.
Ticks clock_ticks(Extent seconds, std::span<const ClockChange> changes, unsigned most);

/// "2026-03-01 14:05:00".
std::string clock_text(double seconds);

}  // namespace spectrad::report
