#include "formats/logs/stamp_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <vector>

#include "core/text.h"
#include "formats/recordings/calendar.h"

namespace spectrad::logs {
namespace {

constexpr double seconds_in_a_day = 86'400;
/// A spreadsheet counts days from 1899-12-30. These are 1970 and 2150.
constexpr double first_serial_day = 25'569, last_serial_day = 91'313;
constexpr std::string_view digits = "0123456789", letters = "abcdefghijklmnopqrstuvwxyz";

double seconds_of(std::int64_t ns) {
    const std::int64_t whole_s = ns / second_ns;
    return static_cast<double>(whole_s) + static_cast<double>(ns % second_ns) / 1e9;
}

bool is_serial_day(std::optional<double> number) {
    return number && *number >= first_serial_day && *number < last_serial_day;
}

/// A number of a date, or a month's name, which has no digits.
struct Part {
    int value = 0;
    std::size_t digits = 0;
};

/// Other words, such as a weekday or the "th" of "17th", tell nothing.
std::vector<Part> parts_of(std::string_view date) {
    std::vector<Part> parts;
    const auto lower = lower_case(date);
    for (std::string_view rest = lower; !rest.empty() && parts.size() < 4;) {
        const bool is_number = digits.find(rest.front()) != std::string_view::npos;
        const auto word = rest.substr(0, rest.find_first_not_of(is_number ? digits : letters));
        rest.remove_prefix(std::max<std::size_t>(word.size(), 1));
        if (const int month = month_named(word.substr(0, 3))) parts.push_back({month, 0});
        if (is_number)
            std::from_chars(word.data(), word.data() + word.size(),
                            parts.emplace_back(Part{0, word.size()}).value);
    }
    if (parts.size() != 1 || parts[0].digits != 8) return parts;
    const int joined = parts[0].value;
    return {{joined / 10'000, 4}, {joined / 100 % 100, 2}, {joined % 100, 2}};
}

struct Reading {
    DateOrder order;
    double midnight_s;
};

std::vector<Reading> readings_of(const std::vector<Part>& parts) {
    std::vector<Reading> readings;
    if (parts.size() != 3) return readings;
    const auto add = [&](DateOrder order, Part year, Part month, Part day) {
        if (year.digits == 2) year = {year.value + (year.value < 70 ? 2000 : 1900), 4};
        if (year.digits != 4 || month.digits > 2 || day.digits == 0 || day.digits > 2) return;
        if (const auto ns = from_utc({year.value, month.value, day.value}))
            readings.push_back({order, seconds_of(*ns)});
    };
    add(DateOrder::dmy, parts[2], parts[1], parts[0]);
    add(DateOrder::mdy, parts[2], parts[0], parts[1]);
    add(DateOrder::ymd, parts[0], parts[1], parts[2]);
    return readings;
}

/// Whether its spelling leaves the order open: it has neither a month's name nor a year in front.
bool is_open(const std::vector<Part>& parts) {
    return std::ranges::count(parts, 0U, &Part::digits) == 0 && parts.at(0).digits != 4;
}

/// No spreadsheet puts the month first between dots, nor a short year first but between dashes.
void keep_usual(std::vector<Reading>& readings, std::string_view date,
                const std::vector<Part>& parts) {
    if (readings.size() < 2) return;
    std::erase_if(readings, [&](const Reading& reading) {
        if (reading.order == DateOrder::ymd)
            return !is_open(parts) || date.find('-') == std::string_view::npos;
        return reading.order == DateOrder::mdy && is_open(parts) &&
               date.find('.') != std::string_view::npos;
    });
}

/// The date and the time of a field that has both.
std::pair<std::string_view, std::string_view> halves_of(std::string_view stamp) {
    const auto colon = stamp.find(':');
    if (colon == std::string_view::npos || colon == 0) return {stamp, ""};
    const auto time = stamp.find_last_not_of(digits, colon - 1) + 1;
    return {stamp.substr(0, time), stamp.substr(time)};
}

bool is_compact_iso(std::string_view stamp) {
    return stamp.find_first_not_of(digits) == 8 && stamp[8] == 'T';
}

}  // namespace

Damage::Damage(std::string_view text, std::string_view why)
    : std::runtime_error{fmt::format("'{}' {}", printable(text.substr(0, 40)), why)} {}

std::optional<double> number_in(std::string_view text) {
    double number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error == std::errc{} && end == text.data() + text.size()) return number;

    constexpr std::string_view minus = "\u2212";
    std::string plain{text.substr(text.starts_with('+') ? 1 : 0)};
    if (plain.starts_with(minus)) plain.replace(0, minus.size(), "-");
    std::ranges::replace(plain, ',', '.');
    const auto again = std::from_chars(plain.data(), plain.data() + plain.size(), number);
    if (again.ec != std::errc{} || again.ptr != plain.data() + plain.size()) return std::nullopt;
    return number;
}

std::optional<TimeOfDay> time_of_day_in(std::string_view text) {
    auto time = lower_case(text);
    const bool morning = time.ends_with("am"), afternoon = time.ends_with("pm");
    if (morning || afternoon) time.resize(time.find_last_of(digits) + 1);
    if (time.find_first_not_of(digits) == 1) time.insert(0, "0");
    if (match_time(time.substr(0, 8), "hh.mm.ss")) time[2] = time[5] = ':';
    const auto start = match_time(time.substr(0, 5), "hh:mm");
    // A spreadsheet shows a time with decimals as minutes and seconds, and saves no more.
    if (!start || time.find_first_of(".,") == 5) return std::nullopt;
    const int hours = afternoon && start->hour < 12 ? 12 : morning && start->hour == 12 ? -12 : 0;
    try {
        return TimeOfDay{parse_time("1970-01-02T" + time).ns + second_ns * 3600 * (hours - 24),
                         time.find_first_not_of("0123456789:., ") != std::string_view::npos};
    } catch (const InputError&) {
        return std::nullopt;
    }
}

bool is_whole_stamp(std::string_view first) {
    if (first.find(':') != std::string_view::npos || is_compact_iso(first)) return true;
    return first.find_first_of(".,") == 5 && is_serial_day(number_in(first));
}

std::optional<DateOrder> order_shown_by(std::string_view first) {
    const auto date = halves_of(first).first;
    const auto parts = parts_of(date);
    auto readings = readings_of(parts);
    keep_usual(readings, date, parts);
    if (readings.size() != 1 || !is_open(parts)) return std::nullopt;
    return readings[0].order;
}

LogStamp StampReader::read(std::string_view first, std::string_view second) {
    if (last_ && first == first_ && second == second_) return *last_;
    const auto stamp = parse(first, second);
    first_ = first;
    second_ = second;
    return last_.emplace(stamp);
}

LogStamp StampReader::parse(std::string_view first, std::string_view second) {
    if (is_compact_iso(first)) {
        try {
            return {seconds_of(parse_time(first).ns),
                    first.find_first_of("Z+-") != std::string_view::npos};
        } catch (const InputError& error) {
            throw Damage{error.what()};
        }
    }
    const auto [date, own_time] = halves_of(first);
    const auto time = second.empty() ? own_time : second;
    const auto number = number_in(date);
    const double serial_s = std::round((number.value_or(0) - first_serial_day) * seconds_in_a_day);
    if (time.empty() && is_serial_day(number)) return {serial_s};

    auto clock = time_of_day_in(time);
    // After seconds since 1970 comes the stick's name, and "0" is that more often than midnight.
    const bool in_epoch = (number && !is_serial_day(number)) || (last_ && last_->is_epoch);
    if (const auto share = number_in(time); share && *share >= 0 && *share < 1 && !in_epoch)
        clock = TimeOfDay{std::llround(*share * seconds_in_a_day) * second_ns};
    if (number && !clock && time.find(':') == std::string_view::npos) {
        if (!(*number >= 0 && *number < seconds_of(latest_time_ns)))
            throw Damage{date, "is not a date"};
        return {*number, true, true};
    }
    const double start_s = is_serial_day(number) ? serial_s : midnight_s(date);
    if (!clock) throw Damage{time, "is not a time of day, such as 09:30:00"};
    return {start_s + seconds_of(clock->ns), clock->has_zone};
}

double StampReader::midnight_s(std::string_view date) {
    const auto parts = parts_of(date);
    auto readings = readings_of(parts);
    if (readings.empty()) throw Damage{date, "is not a date, such as 2024-03-17"};
    const auto in_order = [&](DateOrder order) {
        const auto found = std::ranges::find(readings, order, &Reading::order);
        if (found != readings.end()) return found->midnight_s;
        throw AmbiguousDate{fmt::format("the date '{}' is not in the order {}", printable(date),
                                        name_in(date_order_names, order))};
    };
    if (given_ && is_open(parts)) return in_order(*given_);

    keep_usual(readings, date, parts);
    const double one_s = readings.at(0).midnight_s;
    const auto other = std::ranges::find_if(
        readings, [&](const Reading& reading) { return reading.midnight_s != one_s; });
    if (other == readings.end()) return one_s;
    if (!found_) found_ = search_();
    if (found_) return in_order(*found_);
    const auto day = [](double at_s) { return format_calendar("{:%F}", std::llround(at_s)); };
    throw AmbiguousDate{fmt::format(
        "the date '{}' could be {} or {}, and no other tells day from month; give "
        "'--date-order {}' or '--date-order {}'",
        printable(date), day(one_s), day(other->midnight_s),
        name_in(date_order_names, readings[0].order), name_in(date_order_names, other->order))};
}

}  // namespace spectrad::logs
