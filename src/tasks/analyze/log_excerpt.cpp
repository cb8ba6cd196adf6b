#include "tasks/analyze/log_excerpt.h"

#include "core/log.h"
#include "formats/logs/stamp.h"
#include "formats/recordings/calendar.h"

namespace spectrad::analyze {

void LogExcerpt::read(const LogSet::Visit& visit) {
    choose_day(false);
    logs_.read(filtered(visit));
    // From 09:00, of a log that ran from 09:30 to noon.
    if (!found_any_ && wanted_.start.undated) {
        choose_day(true);
        read_again(visit);
    }
    if (!found_any_)
        throw InputError{"no row lies between '--start' and '--end'; the first is at " +
                         report::clock_text(logs_.start_s())};
}

void LogExcerpt::read_again(const LogSet::Visit& visit) { logs_.read_again(filtered(visit)); }

void LogExcerpt::choose_day(bool first_day) {
    const double start_s = logs_.start_s();
    const double zone_s = logs_.starts_in_utc() ? 0 : start_s - logs::instant_of(start_s, false);
    range_ = wanted_.dated(static_cast<std::int64_t>(start_s) * second_ns,
                           std::llround(zone_s) * second_ns, first_day);
}

LogSet::Visit LogExcerpt::filtered(const LogSet::Visit& visit) {
    return [this, &visit](const logs::LogRow& row, double time_s) {
        if (!has_reached(range_.start, row, time_s)) return;
        if (range_.end && has_reached(*range_.end, row, time_s)) return;
        found_any_ = true;
        visit(row, time_s);
    };
}

bool LogExcerpt::has_reached(const Moment& moment, const logs::LogRow& row, double time_s) {
    constexpr double rounding_s = 1e-5, hour_s = 3600, farthest_zone_s = 15 * hour_s;
    const double moment_s = static_cast<double>(moment.ns) / 1e9 - rounding_s;
    if (!moment.by_clock) return moment.ns == 0 || time_s - logs_.start_s() >= moment_s;
    if (!moment.has_zone || row.utc) return row.clock_s >= moment_s;

    if (!std::exchange(zone_told_, true))
        log::info("the log names no zone, so this machine's (TZ) is taken: {} is {} in it",
                  format_time(moment.ns),
                  report::clock_text(static_cast<double>(logs::stamp_at(moment.ns, false))));
    if (std::abs(row.clock_s - moment_s) > farthest_zone_s) return row.clock_s >= moment_s;
    const bool second_time = std::ranges::any_of(logs_.changes(), [&](const auto& change) {
        return time_s >= change.at_s && time_s < change.at_s + hour_s;
    });
    return logs::instant_of(row.clock_s, second_time) >= moment_s;
}

}  // namespace spectrad::analyze
