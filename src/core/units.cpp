#include "core/units.h"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <tuple>

#include "core/errors.h"
#include "core/text.h"

namespace spectrad {
namespace {

/// A unit is worth factor * 10^exponent.
struct Scale {
    int exponent = 0;
    double factor = 1;
};

std::optional<Scale> frequency_scale(std::string_view unit) {
    Scale scale;
    const auto lower = lower_case(unit);
    std::string_view rest = lower;
    // Nobody tunes in millihertz, so a small m is mega too, as in rtl_sdr's flags.
    if (const auto at = std::string_view{"kmg"}.find(rest[0]); at != std::string_view::npos) {
        scale.exponent = 3 * static_cast<int>(at + 1);
        rest.remove_prefix(1);
    }
    for (const std::string_view name : {"", "hz", "s/s", "sps", "sa/s", "samples/s"})
        if (rest == name) return scale;
    return std::nullopt;
}

std::optional<Scale> duration_scale(std::string_view unit) {
    const auto lower = lower_case(unit);
    if (lower == "us" || lower == "µs" || lower == "μs") return Scale{-6};
    if (lower == "ms") return Scale{-3};
    if (lower == "sec") return Scale{};
    constexpr double day_s = 86'400;
    struct Unit {
        std::string_view symbol, word;
        double seconds;
    };
    for (const auto& [symbol, word, seconds] :
         {Unit{"s", "second", 1}, Unit{"min", "minute", 60}, Unit{"h", "hour", 3600},
          Unit{"d", "day", day_s}, Unit{"w", "week", 7 * day_s}})
        if (lower == symbol || lower == word || lower == std::string{word} + 's')
            return Scale{0, seconds};
    return std::nullopt;
}

std::optional<Scale> size_scale(std::string_view unit) {
    auto prefix = lower_case(unit);
    if (prefix.ends_with('b')) prefix.pop_back();
    if (prefix.empty()) return Scale{};
    const auto power = static_cast<int>(std::string_view{"kmgt"}.find(prefix[0]) + 1);
    if (power > 0 && prefix.size() == 1) return Scale{3 * power};
    if (power > 0 && prefix.substr(1) == "i") return Scale{0, std::pow(1024, power)};
    return std::nullopt;
}

std::optional<Scale> scale_of(std::string_view unit, Quantity kind) {
    if (unit.empty()) return Scale{};
    if (kind == Quantity::frequency) return frequency_scale(unit);
    if (kind == Quantity::duration) return duration_scale(unit);
    if (kind == Quantity::size) return size_scale(unit);
    if (kind == Quantity::fraction && unit == "%") return Scale{-2};
    if (kind == Quantity::decibels && lower_case(unit) == "db") return Scale{};
    return std::nullopt;
}

std::string_view expectation_of(Quantity kind) {
    switch (kind) {
        case Quantity::count: return "is not a whole number, such as 2048";
        case Quantity::frequency:
            return "is not a frequency or rate, such as 2400000, 2.4M or 2.4 MHz";
        case Quantity::duration: return "is not a duration, such as 100ms, 10 s or 5 min";
        case Quantity::size: return "must be a size, such as 500 MB or 2 GiB";
        case Quantity::fraction: return "is not a fraction, such as 0.5 or 50%";
        case Quantity::decibels: return "is not a level, such as 20 or 20 dB";
        default: return "is not a number, such as 8.6";
    }
}

/// Word processors and web pages put these between a number and its unit.
std::string_view without_leading_space(std::string_view text) {
    for (const std::string_view space : {"\u00a0", "\u202f", "\u2009"})
        if (text.starts_with(space)) text.remove_prefix(space.size());
    return trimmed(text);
}

/// Scales in decimal, where 433.92M is exactly 433920000; the product of two doubles may not be.
double shifted(std::string_view digits, double value, int exponent) {
    if (exponent == 0) return value;
    if (digits.find_first_of("eE") != std::string_view::npos)
        return value * std::pow(10.0, exponent);
    const auto text = fmt::format("{}e{}", digits, exponent);
    const auto result = std::from_chars(text.data(), text.data() + text.size(), value);
    return result.ec == std::errc{} ? value : HUGE_VAL;
}

}  // namespace

double parse_quantity(std::string_view text, Quantity kind) {
    const auto refusal = [text](std::string_view why) {
        constexpr std::size_t most_quoted = 60;
        return InputError{fmt::format("'{}' {}", printable(text.substr(0, most_quoted)), why)};
    };
    auto rest = trimmed(text);
    if (rest.starts_with('+') && !rest.starts_with("+-")) rest.remove_prefix(1);

    double value = 0;
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), value);
    if (error == std::errc::invalid_argument) throw refusal(expectation_of(kind));
    const auto digits = rest.substr(0, static_cast<std::size_t>(end - rest.data()));
    const auto unit = without_leading_space(rest.substr(digits.size()));
    if (unit.starts_with(','))
        throw refusal("has a comma: write a decimal comma as a point, and do not group digits");
    const auto scale = scale_of(unit, kind);
    if (!scale) throw refusal(expectation_of(kind));
    if (error != std::errc{}) throw refusal("is out of range");

    value = shifted(digits, value, scale->exponent) * scale->factor;
    if (!std::isfinite(value)) throw refusal("is not a finite number");
    if (kind == Quantity::count && value != std::floor(value))
        throw refusal("is not a whole number");
    return value;
}

std::uint64_t parse_size(std::string_view text) {
    const double bytes = parse_quantity(text, Quantity::size);
    const auto words = trimmed(text);
    // Taken as bytes, a number that was meant as megabytes would have all old files deleted.
    if (bytes < 1e6 && words.find_first_not_of("0123456789.+-eE") == words.npos)
        throw InputError{fmt::format("'{0}' needs a unit: write {0} MB, or {0} B", words)};
    if (bytes < 0 || bytes > 1e18)
        throw InputError{fmt::format("'{}' is not from 0 B to a million TB", words)};
    return static_cast<std::uint64_t>(std::llround(bytes));
}

std::string format_si(double value, std::string_view unit) {
    constexpr std::array prefixes{"", "k", "M", "G"};
    std::size_t step = 0;
    for (; std::abs(value) >= 1000 && step + 1 < prefixes.size(); ++step) value /= 1000;
    return fmt::format("{:.10g} {}{}", value, prefixes[step], unit);
}

std::string format_duration(double seconds) {
    if (seconds < 1e-3) return fmt::format("{:.4g} µs", seconds * 1e6);
    if (seconds < 1) return fmt::format("{:.4g} ms", seconds * 1e3);
    if (seconds < 120) return fmt::format("{:.4g} s", seconds);
    const auto [small_s, per_large, large, small] = seconds < 3600 ? std::tuple{1.0, 60, "min", "s"}
                                                    : seconds < 2 * 86400
                                                        ? std::tuple{60.0, 60, "h", "min"}
                                                        : std::tuple{3600.0, 24, "days", "h"};
    const auto count = std::llround(seconds / small_s);
    const auto text = fmt::format("{} {}", count / per_large, large);
    return count % per_large == 0 ? text : fmt::format("{} {} {}", text, count % per_large, small);
}

std::string format_bytes(std::uint64_t bytes) {
    if (bytes < 1024) return fmt::format("{} bytes", bytes);
    constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    auto value = static_cast<double>(bytes) / 1024;
    std::size_t step = 0;
    for (; value >= 1024; ++step) value /= 1024;
    return fmt::format("{:.1f} {}", value, units[step]);
}

}  // namespace spectrad
