#include "tasks/analyze/request.h"

#include "formats/recordings/calendar.h"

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

}  // namespace spectrad::analyze
