#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>

#include "core/errors.h"
#include "core/names.h"

namespace spectrad::logs {

/// Of the numbers in a log's dates.
enum class DateOrder { dmy, mdy, ymd };

inline constexpr std::array<Named<DateOrder>, 3> date_order_names{{
    {"dmy", DateOrder::dmy},
    {"mdy", DateOrder::mdy},
    {"ymd", DateOrder::ymd},
}};

/// Why one line is no row. The rest of its log is still good.
class Damage : public std::runtime_error {
public:
    /// "'TEXT' " and then `why`.
    Damage(std::string_view text, std::string_view why);
    using std::runtime_error::runtime_error;
};

/// Day and month cannot be told apart, or are not in the order that was given.
class AmbiguousDate : public InputError {
public:
    using InputError::InputError;
};

struct LogStamp {
    double clock_s = 0;  ///< What the logger's clock showed, in seconds since its 1970.
    bool utc = false;    ///< Else the clock's zone is unknown.
    bool is_epoch = false;
};

struct TimeOfDay {
    std::int64_t ns = 0;    ///< From midnight. A zone may take it out of its day.
    bool has_zone = false;  ///< It ended in Z or an offset, so `ns` is in UTC.
};

/// "9:30", "09:30:00.5Z", "9:30:00 PM".
std::optional<TimeOfDay> time_of_day_in(std::string_view text);

/// With a decimal point or a decimal comma.
std::optional<double> number_in(std::string_view text);

/// Whether a row's first field has the time as well as the date.
bool is_whole_stamp(std::string_view first);

/// The order of day and month, if this first field could be read in only one.
std::optional<DateOrder> order_shown_by(std::string_view first);

/// Reads a log's stamps, as the loggers write them and as spreadsheets save them again.
class StampReader {
public:
    /// Finds a date anywhere in the log that shows the order.
    using Search = std::function<std::optional<DateOrder>()>;

    StampReader(std::optional<DateOrder> given, Search search)
        : given_{given}, search_{std::move(search)} {}

    /// A date and a time; seconds since 1970 and a filler; or a whole stamp and nothing. Throws
    /// Damage or AmbiguousDate.
    LogStamp read(std::string_view first, std::string_view second);

private:
    LogStamp parse(std::string_view first, std::string_view second);
    double midnight_s(std::string_view date);

    std::optional<DateOrder> given_, found_;
    Search search_;
    std::string first_, second_;
    std::optional<LogStamp> last_;
};

}  // namespace spectrad::logs
