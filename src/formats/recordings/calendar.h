#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace spectrad {

inline constexpr std::int64_t second_ns = 1'000'000'000;

/// A recording's times lie from 1970 up to here, the start of 2150. That leaves room in 64 bits for
/// the longest duration_ns() after any of them.
inline constexpr std::int64_t latest_time_ns = 5'680'281'600 * second_ns;

struct CalendarTime {
    int year = 0, month = 0, day = 0, hour = 0, minute = 0, second = 0, millisecond = 0;
};

/// Nanoseconds since 1970; nothing for a date that does not exist or is out of range.
std::optional<std::int64_t> from_utc(const CalendarTime& time);
/// The same for a time in this machine's zone.
std::optional<std::int64_t> from_local(const CalendarTime& time);

/// Matches the whole of `text` to a pattern such as "YYYY-MM-DD hh:mm:ss.fff". NNN is a month's
/// name in lower case, and ? is anything but a digit.
std::optional<CalendarTime> match_time(std::string_view text, std::string_view pattern);

struct Timestamp {
    std::int64_t ns = 0;
    std::int64_t resolution_ns = second_ns;  ///< The worth of its last digit.
};

/// Reads ISO 8601, with any number of decimals, and other dates that begin with the year or name
/// the month. Without a zone it is UTC. Throws InputError.
Timestamp parse_time(std::string_view text);

/// From 1, for its first three letters in lower case; 0 if it is none.
int month_named(std::string_view name);

/// What this machine's zone adds to UTC at that time.
std::int64_t local_offset_s(std::int64_t utc_s);

/// Seconds since 1970 in a form of fmt/chrono, such as "{:%F %T}", with no zone and no weekday.
std::string format_calendar(std::string_view form, std::int64_t time_s);

/// "2021-06-18T23:17:51.163959Z".
std::string format_time(std::int64_t time_ns);

}  // namespace spectrad
