#include "formats/recordings/calendar.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <ctime>
#include <limits>

#include "core/errors.h"
#include "core/text.h"
#include "formats/recordings/bytes.h"

namespace spectrad {
namespace {

std::optional<std::int64_t> within_range(std::int64_t time_ns) {
    if (time_ns < 0 || time_ns >= latest_time_ns) return std::nullopt;
    return time_ns;
}

std::optional<CalendarTime> take(std::string_view& text,
                                 std::initializer_list<std::string_view> patterns) {
    for (const auto pattern : patterns) {
        if (const auto time = match_time(text.substr(0, pattern.size()), pattern)) {
            text.remove_prefix(pattern.size());
            return time;
        }
    }
    return std::nullopt;
}

std::optional<CalendarTime> take_date_and_time(std::string_view& text) {
    if (const auto compact = take(text, {"YYYYMMDDthhmmss"})) return compact;
    const auto date = take(text, {"YYYY-MM-DD", "YYYY/MM/DD", "YYYY.MM.DD", "DD?NNN?YYYY",
                                  "D?NNN?YYYY", "NNN DD, YYYY", "NNN D, YYYY"});
    const auto time =
        take(text, {"thh:mm:ss", " hh:mm:ss", " h:mm:ss", "thh:mm", " hh:mm", " h:mm"});
    if (!date || !time) return std::nullopt;
    return CalendarTime{date->year, date->month, date->day, time->hour, time->minute, time->second};
}

Timestamp take_decimals(std::string_view& text) {
    Timestamp part;
    if (text.size() < 2 || (text[0] != '.' && text[0] != ',') || !is_digit(text[1])) return part;
    for (text.remove_prefix(1); !text.empty() && is_digit(text[0]); text.remove_prefix(1)) {
        if (part.resolution_ns == 1) continue;
        part.resolution_ns /= 10;
        part.ns += (text[0] - '0') * part.resolution_ns;
    }
    return part;
}

std::optional<std::int64_t> zone_offset_ns(std::string_view zone) {
    // Python programs often add a Z to a time that already ends in +00:00.
    if (zone.empty() || zone == "z" || zone == "utc" || zone == "gmt" || zone == "+00:00z")
        return 0;
    if (zone[0] != '+' && zone[0] != '-') return std::nullopt;
    for (const std::string_view pattern : {"hh:mm", "hhmm", "hh"}) {
        const auto time = match_time(zone.substr(1), pattern);
        if (time && time->hour < 24 && time->minute < 60)
            return second_ns * 60 * (time->hour * 60 + time->minute) * (zone[0] == '-' ? -1 : 1);
    }
    return std::nullopt;
}

}  // namespace

int month_named(std::string_view name) {
    constexpr std::array<std::string_view, 12> names{"jan", "feb", "mar", "apr", "may", "jun",
                                                     "jul", "aug", "sep", "oct", "nov", "dec"};
    const auto* found = std::find(names.begin(), names.end(), name);
    return found == names.end() ? 0 : static_cast<int>(found - names.begin()) + 1;
}

std::optional<std::int64_t> from_utc(const CalendarTime& time) {
    using namespace std::chrono;
    const auto between = [](int value, int low, int high) { return value >= low && value <= high; };
    if (!between(time.year, 1970, 2149) || !between(time.month, 1, 12) ||
        !between(time.day, 1, 31) || !between(time.hour, 0, 23) || !between(time.minute, 0, 59) ||
        !between(time.second, 0, 60))
        return std::nullopt;
    const auto date = year{time.year} / time.month / time.day;
    if (!date.ok()) return std::nullopt;
    const auto point = sys_days{date} + hours{time.hour} + minutes{time.minute};
    const auto rest = seconds{time.second} + milliseconds{time.millisecond};
    return within_range(nanoseconds{point.time_since_epoch() + rest}.count());
}

std::optional<std::int64_t> from_local(const CalendarTime& time) {
    const auto as_utc = from_utc(time);
    if (!as_utc) return std::nullopt;
    // A 32-bit time_t ends in 2038. Later years take the zone's offset from the last whole one.
    std::tm fields{
        .tm_min = time.minute,
        .tm_hour = time.hour,
        .tm_mday = time.day,
        .tm_mon = time.month - 1,
        .tm_year = (sizeof(std::time_t) < 8 ? std::min(time.year, 2037) : time.year) - 1900,
        .tm_isdst = -1};
    if (std::mktime(&fields) == -1) return std::nullopt;
    return within_range(*as_utc - fields.tm_gmtoff * second_ns);
}

std::optional<CalendarTime> match_time(std::string_view text, std::string_view pattern) {
    if (text.size() != pattern.size()) return std::nullopt;
    std::array<int, 7> fields{};
    for (std::size_t at = 0; at < text.size(); ++at) {
        const auto field = std::string_view{"YMDhmsf"}.find(pattern[at]);
        if (field != std::string_view::npos) {
            if (!is_digit(text[at])) return std::nullopt;
            fields[field] = fields[field] * 10 + (text[at] - '0');
        } else if (pattern[at] == 'N') {
            fields[1] = month_named(text.substr(at, 3));
            if (fields[1] == 0) return std::nullopt;
            at += 2;
        } else if (pattern[at] == '?' ? is_digit(text[at]) : text[at] != pattern[at]) {
            return std::nullopt;
        }
    }
    return CalendarTime{fields[0], fields[1], fields[2], fields[3],
                        fields[4], fields[5], fields[6]};
}

Timestamp parse_time(std::string_view text) {
    const auto refusal = [text](std::string_view why) {
        return InputError{fmt::format("'{}' {}", printable(text.substr(0, 60)), why)};
    };
    const auto lower = lower_case(trimmed(text));
    std::string_view rest = lower;
    const auto time = take_date_and_time(rest);
    const auto decimals = take_decimals(rest);
    const auto offset_ns = zone_offset_ns(trimmed(rest));
    if (!time || !offset_ns) throw refusal("is not a time such as 2024-05-17T09:30:00Z");

    auto time_ns = from_utc(*time);
    if (time_ns) time_ns = within_range(*time_ns + decimals.ns - *offset_ns);
    if (!time_ns) throw refusal("is not a time that exists in the years 1970 to 2149");
    return {*time_ns, decimals.resolution_ns};
}

std::int64_t local_offset_s(std::int64_t utc_s) {
    // A 32-bit time_t ends in 2038. Weekdays, and so the zone's rules, repeat every 28 years.
    constexpr std::int64_t cycle_s = std::int64_t{28 * 365 + 7} * 86'400;
    while (utc_s > std::numeric_limits<std::time_t>::max()) utc_s -= cycle_s;
    const auto time = static_cast<std::time_t>(utc_s);
    std::tm local{};
    return ::localtime_r(&time, &local) ? local.tm_gmtoff : 0;
}

std::string format_calendar(std::string_view form, std::int64_t time_s) {
    // fmt's own way from a time to its fields is through a time_t.
    using namespace std::chrono;
    const sys_seconds point{seconds{time_s}};
    const year_month_day date{floor<days>(point)};
    const hh_mm_ss time{point - floor<days>(point)};
    return fmt::format(fmt::runtime(form),
                       std::tm{.tm_sec = static_cast<int>(time.seconds().count()),
                               .tm_min = static_cast<int>(time.minutes().count()),
                               .tm_hour = static_cast<int>(time.hours().count()),
                               .tm_mday = static_cast<int>(unsigned{date.day()}),
                               .tm_mon = static_cast<int>(unsigned{date.month()}) - 1,
                               .tm_year = int{date.year()} - 1900});
}

std::string format_time(std::int64_t time_ns) {
    const auto part_ns = (time_ns % second_ns + second_ns) % second_ns;
    auto decimals = fmt::format(".{:09}", part_ns);
    while (decimals.ends_with("000")) decimals.resize(decimals.size() - 3);
    return format_calendar("{:%FT%T}", (time_ns - part_ns) / second_ns) +
           (decimals == "." ? "" : decimals) + 'Z';
}

}  // namespace spectrad
