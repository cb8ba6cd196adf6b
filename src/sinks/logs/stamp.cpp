#include "sinks/logs/stamp.h"

#include <fmt/core.h>

#include <charconv>
#include <chrono>
#include <ctime>
#include <limits>

namespace spectrad::logs {
namespace {

namespace chrono = std::chrono;

constexpr std::int64_t day_s = 86'400;

std::int64_t floor_divide(std::int64_t top, std::int64_t bottom) {
    return top / bottom - (top % bottom < 0 ? 1 : 0);
}

std::int64_t zone_offset_s(std::int64_t utc_s) {
    // A 32-bit time_t ends in 2038. Weekdays, and so the zone's rules, repeat every 28 years.
    constexpr std::int64_t cycle_s = (28 * 365 + 7) * day_s;
    while (utc_s > std::numeric_limits<std::time_t>::max()) utc_s -= cycle_s;
    const auto time = static_cast<std::time_t>(utc_s);
    std::tm local{};
    return ::localtime_r(&time, &local) ? local.tm_gmtoff : 0;
}

std::string spelled(Stamp stamp, fmt::format_string<int, unsigned, unsigned, int, int, int> form) {
    const auto days = floor_divide(stamp, day_s);
    const chrono::year_month_day date{chrono::sys_days{chrono::days{days}}};
    const auto seconds = static_cast<int>(stamp - days * day_s);
    return fmt::format(form, int{date.year()}, unsigned{date.month()}, unsigned{date.day()},
                       seconds / 3600, seconds / 60 % 60, seconds % 60);
}

}  // namespace

Stamp stamp_at(std::int64_t time_ns, bool utc) {
    const auto utc_s = floor_divide(time_ns, 1'000'000'000);
    return utc ? utc_s : utc_s + zone_offset_s(utc_s);
}

std::string row_stamp(Stamp stamp) {
    return spelled(stamp, "{:04}-{:02}-{:02}, {:02}:{:02}:{:02}");
}

std::string name_stamp(Stamp stamp) { return spelled(stamp, "{:04}{:02}{:02}-{:02}{:02}{:02}"); }

std::optional<Stamp> parse_row_stamp(std::string_view row) {
    if (row.size() < std::string_view{"2026-03-04, 18:00:52,"}.size()) return std::nullopt;
    const auto field = [row](std::size_t at, std::size_t digits) {
        unsigned value = 0;
        std::from_chars(row.data() + at, row.data() + at + digits, value);
        return value;
    };
    const chrono::year_month_day date{chrono::year{static_cast<int>(field(0, 4))},
                                      chrono::month{field(5, 2)}, chrono::day{field(8, 2)}};
    if (!date.ok()) return std::nullopt;
    const Stamp stamp = chrono::sys_days{date}.time_since_epoch().count() * day_s +
                        Stamp{field(12, 2) * 3600 + field(15, 2) * 60 + field(18, 2)};
    return row.starts_with(row_stamp(stamp) + ',') ? std::optional{stamp} : std::nullopt;
}

std::int64_t period_of(Stamp stamp, std::int64_t period_s) {
    constexpr std::int64_t monday_s = -3 * day_s;
    return floor_divide(stamp - monday_s, period_s);
}

}  // namespace spectrad::logs
