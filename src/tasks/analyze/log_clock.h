#pragma once

#include <optional>
#include <vector>

#include "views/pictures/time_axis.h"

namespace spectrad::analyze {

/// The time from one stamp to the next, if the clock was put back an hour between them. The log's
/// zone is unknown, so this goes by the stamps alone: back across a full hour, in the night.
std::optional<double> wait_across_repeated_hour(double from_s, double to_s);

/// Turns local stamps into a time that runs evenly through the changes of summer time.
class LogClock {
public:
    /// For each stamp, in the log's order.
    double even_time(double clock_s, bool utc);
    /// For a log that does not go on from the last stamp.
    void restart_at(double clock_s);

    std::optional<double> last_stamp() const noexcept { return last_s_; }
    const std::vector<report::ClockChange>& changes() const noexcept { return changes_; }

private:
    void change(double from_s, double to_s, double step_s);

    std::optional<double> last_s_;
    double offset_s_ = 0;
    std::vector<report::ClockChange> changes_;
};

}  // namespace spectrad::analyze
