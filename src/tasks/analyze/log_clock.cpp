#include "tasks/analyze/log_clock.h"

#include "formats/logs/stamp.h"

namespace spectrad::analyze {
namespace {

constexpr double hour_s = 3600;

/// A skipped hour looks like an outage, so it counts only if this machine's zone skips it too.
bool skips_an_hour(double from_s, double to_s) {
    const auto zone_s = [](double clock_s) {
        return std::round(clock_s - logs::instant_of(clock_s, false));
    };
    return to_s - from_s >= hour_s && zone_s(to_s) - zone_s(from_s) == hour_s;
}

}  // namespace

std::optional<double> wait_across_repeated_hour(double from_s, double to_s) {
    const double wait_s = to_s + hour_s - from_s, hour = std::floor(to_s / hour_s);
    const double hour_of_day = std::fmod(hour, 24);
    const bool at_night = hour_of_day <= 3 || hour_of_day == 23;
    if (!at_night || hour != std::floor(from_s / hour_s) || wait_s > hour_s / 2)
        return std::nullopt;
    return wait_s;
}

double LogClock::even_time(double clock_s, bool utc) {
    if (last_s_ && !utc) {
        if (wait_across_repeated_hour(*last_s_, clock_s))
            change(*last_s_, clock_s, -hour_s);
        else if (skips_an_hour(*last_s_, clock_s))
            change(*last_s_, clock_s, hour_s);
    }
    last_s_ = clock_s;
    return clock_s - offset_s_;
}

void LogClock::change(double from_s, double to_s, double step_s) {
    const double before_s = from_s - offset_s_;
    offset_s_ += step_s;
    const double at_s = std::max(before_s, std::floor(to_s / hour_s) * hour_s - offset_s_);
    // Logs of the same night each meet the same change.
    if (changes_.empty() || at_s > changes_.back().at_s) changes_.push_back({at_s, offset_s_});
}

void LogClock::restart_at(double clock_s) {
    last_s_.reset();
    offset_s_ = 0;
    for (const auto& change : changes_)
        if (clock_s - offset_s_ >= change.at_s) offset_s_ = change.offset_s;
}

}  // namespace spectrad::analyze
