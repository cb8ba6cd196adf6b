#include "tasks/analyze/log_clock.h"

#include "formats/logs/stamp.h"
#include "formats/recordings/calendar.h"

namespace spectrad::analyze {
namespace {

constexpr double hour_s = 3600;

/// How far this machine's zone is ahead of UTC when its clocks show that time.
double zone_offset_s(double clock_s) {
    const auto time = match_time(report::clock_text(clock_s), "YYYY-MM-DD hh:mm:ss");
    const auto utc_ns = time ? from_local(*time) : std::nullopt;
    return utc_ns ? std::round(std::floor(clock_s) - static_cast<double>(*utc_ns) / 1e9) : 0;
}

/// A skipped hour looks like an outage, so it counts only if this machine's zone skips it too.
bool skips_an_hour(double from_s, double to_s) {
    return to_s - from_s >= hour_s && zone_offset_s(to_s) - zone_offset_s(from_s) == hour_s;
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

double instant_of(double clock_s, bool second_time) {
    const auto offset_at = [](double utc_s) {
        const auto whole_s = static_cast<std::int64_t>(utc_s);
        return static_cast<double>(logs::stamp_at(whole_s * second_ns, false) - whole_s);
    };
    const double before_s = offset_at(clock_s - 24 * hour_s);
    const double after_s = offset_at(clock_s + 24 * hour_s);
    const auto holds = [&](double offset_s) { return offset_at(clock_s - offset_s) == offset_s; };
    return clock_s - (holds(after_s) && (second_time || !holds(before_s)) ? after_s : before_s);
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
