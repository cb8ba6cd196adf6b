#include "formats/logs/stamp.h"

#include "formats/recordings/calendar.h"

namespace spectrad::logs {
namespace {

constexpr std::int64_t day_s = 86'400;

std::int64_t floor_divide(std::int64_t top, std::int64_t bottom) {
    return top / bottom - (top % bottom < 0 ? 1 : 0);
}

}  // namespace

Stamp stamp_at(std::int64_t time_ns, bool utc) {
    const auto utc_s = floor_divide(time_ns, second_ns);
    return utc ? utc_s : utc_s + local_offset_s(utc_s);
}

double instant_of(double clock_s, bool second_time) {
    const auto offset_at = [](double utc_s) {
        return static_cast<double>(local_offset_s(static_cast<std::int64_t>(utc_s)));
    };
    const double before_s = offset_at(clock_s - day_s), after_s = offset_at(clock_s + day_s);
    const auto holds = [&](double offset_s) { return offset_at(clock_s - offset_s) == offset_s; };
    return clock_s - (holds(after_s) && (second_time || !holds(before_s)) ? after_s : before_s);
}

std::string row_stamp(Stamp stamp) { return format_calendar("{:%F, %T}", stamp); }

std::string name_stamp(Stamp stamp) { return format_calendar("{:%Y%m%d-%H%M%S}", stamp); }

std::optional<Stamp> parse_row_stamp(std::string_view row) {
    constexpr std::string_view pattern = "YYYY-MM-DD, hh:mm:ss,";
    auto time = match_time(row.substr(0, pattern.size()), pattern);
    if (!time) return std::nullopt;
    // West of Greenwich, a board with no battery wakes on the last day of 1969.
    const Stamp early_s = time->year == 1969 ? 365 * day_s : 0;
    if (early_s > 0) ++time->year;
    const auto ns = from_utc(*time);
    return ns ? std::optional{*ns / second_ns - early_s} : std::nullopt;
}

std::int64_t period_of(Stamp stamp, std::int64_t period_s) {
    constexpr std::int64_t monday_s = -3 * day_s;
    return floor_divide(stamp - monday_s, period_s);
}

}  // namespace spectrad::logs
