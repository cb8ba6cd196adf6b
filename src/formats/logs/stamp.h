#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace spectrad::logs {

/// What a wall clock reads, as whole seconds since it read 1970-01-01 00:00:00. Stamps compare as
/// their texts do, so local ones go back when summer time ends.
using Stamp = std::int64_t;

Stamp stamp_at(std::int64_t time_ns, bool utc);
/// The seconds since 1970 in UTC at which this machine's clocks show that time. `second_time`
/// chooses within the hour that they repeat.
double instant_of(double clock_s, bool second_time);

/// "2026-03-04, 18:00:52"
std::string row_stamp(Stamp stamp);
/// Reads that, at the start of a row.
std::optional<Stamp> parse_row_stamp(std::string_view row);
/// "20260304-180052"
std::string name_stamp(Stamp stamp);

/// Counts periods from a Monday's midnight, so that hours, days and weeks start where people
/// expect.
std::int64_t period_of(Stamp stamp, std::int64_t period_s);

}  // namespace spectrad::logs
