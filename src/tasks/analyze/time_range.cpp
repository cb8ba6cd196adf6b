#include "core/settings/parsed.h"
#include "core/text.h"
#include "formats/logs/stamp.h"
#include "formats/recordings/calendar.h"
#include "tasks/analyze/request.h"

namespace spectrad::analyze {

TimeRange TimeRange::dated(std::int64_t first_ns, std::int64_t zone_ns, bool on_first_day) const {
    constexpr std::int64_t minute_ns = 60 * second_ns, day_ns = 86'400 * second_ns;
    const auto behind_clock_ns = [&](const Moment& moment) {
        return moment.has_zone ? zone_ns : 0;
    };
    const auto date = [&](Moment& moment, std::int64_t from_clock_ns) {
        if (!moment.undated) return;
        const auto from_ns = from_clock_ns - behind_clock_ns(moment);
        moment.ns = from_ns + ((moment.ns - from_ns) % day_ns + day_ns) % day_ns;
        moment.undated = false;
    };

    TimeRange range{start, end};
    date(range.start, first_ns - first_ns % (on_first_day ? day_ns : minute_ns));
    const auto start_ns = range.start.ns + (start.by_clock ? behind_clock_ns(start) : first_ns);
    if (range.end) date(*range.end, start_ns + 1);
    if (duration_ns) range.end.emplace(range.start).ns += *duration_ns;
    return range;
}

history::TimeSpan TimeRange::instants(history::TimeSpan extent) const {
    const auto zone_ns = local_offset_s(extent.from_ns / second_ns) * second_ns;
    const auto instant = [&](const Moment& moment) {
        if (!moment.by_clock) return extent.from_ns + moment.ns;
        if (moment.has_zone) return moment.ns;
        const auto whole_s = moment.ns / second_ns;
        const auto utc_s = std::llround(logs::instant_of(static_cast<double>(whole_s), false));
        return static_cast<std::int64_t>(utc_s * second_ns + moment.ns % second_ns);
    };
    auto range = dated(extent.from_ns + zone_ns, zone_ns);
    // From 09:00, of an input that ran from 09:30 to noon.
    if (start.undated && instant(range.start) >= extent.to_ns)
        range = dated(extent.from_ns + zone_ns, zone_ns, true);
    return {instant(range.start), range.end ? instant(*range.end) : INT64_MAX};
}

std::int64_t duration_in(const config::Value& value, double least_s) {
    return std::llround(value.quantity(Quantity::duration, least_s, longest_s) * 1e9);
}

Moment moment_in(const config::Value& value) {
    constexpr std::string_view date = "YYYY-MM-DD";
    const auto& text = value.text();
    if (const auto day = match_time(text, date)) {
        if (const auto midnight_ns = from_utc(*day)) return {*midnight_ns, true};
        throw value.error("is not a date that exists in the years 1970 to 2149");
    }
    if (text.find(':') == std::string::npos) return {duration_in(value, 0)};
    if (const auto time = logs::time_of_day_in(trimmed(text)))
        return {.ns = time->ns, .by_clock = true, .has_zone = time->has_zone, .undated = true};
    return {parsed(value, parse_time).ns, true,
            text.find_first_not_of("0123456789:., ", text.find(':')) != std::string::npos};
}

}  // namespace spectrad::analyze
