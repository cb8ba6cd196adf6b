#include "formats/recordings/file_name.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/errors.h"
#include "core/text.h"
#include "core/units.h"
#include "formats/recordings/bytes.h"
#include "formats/recordings/calendar.h"

namespace spectrad {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::string_view digits = "0123456789";

bool is_letter(char letter) { return (letter | 0x20) >= 'a' && (letter | 0x20) <= 'z'; }
bool is_word(char letter) { return is_letter(letter) || is_digit(letter); }

/// Where the digits that end at `end` begin.
std::size_t digits_before(std::string_view text, std::size_t end) {
    return text.substr(0, end).find_last_not_of(digits) + 1;
}

bool ends_with_date_or_time(std::string_view text) {
    for (const std::string_view pattern :
         {"YYYY?MM?DD", "DD?MM?YYYY", "DD?NNN?YYYY", "YYYY?MM?DD?hh?mm?ss", "YYYY-MM-DD_hh-mm",
          "YYYYMMDD?hhmm", "YYYY-MM-DD?hhmm", "hh-mm-ss", "hh.mm.ss", "hh:mm:ss", "hh:mm",
          "hh-mm-ss.fff", "hhmmss.fff"}) {
        if (text.size() < pattern.size()) continue;
        const auto start = text.size() - pattern.size();
        // The 03-17-14 of 2024-03-17-14 is no time.
        if (start > 0 && is_digit(text[start - 1])) continue;
        if (start > 1 && text[start - 1] == pattern[2] && is_digit(text[start - 2])) continue;
        const auto time = match_time(lower_case(text.substr(start)), pattern);
        if (time && time->month <= 12 && time->day <= 31 && time->hour < 24 && time->minute < 60 &&
            time->second <= 60 && (time->year == 0 || time->year >= 1970))
            return true;
    }
    return false;
}

/// Whether the number at `start` is the end of a longer one: x433.92, 433,92, 1.2.5, .5 or 2e+6.
bool is_tail(std::string_view text, std::size_t start) {
    const auto back = [&](std::size_t count) { return start < count ? ' ' : text[start - count]; };
    if (back(1) == '.') return !is_letter(back(2));
    if (back(1) == '+') return (back(2) | 0x20) == 'e' && is_digit(back(3));
    return back(1) == ',' && is_digit(back(2));
}

/// A number that stands at the start of a word, and the letters after it.
struct Token {
    std::string_view number, unit;
    std::size_t start = 0;
};

std::vector<Token> tokens_in(std::string_view name) {
    const auto end_of = [name](std::size_t at, auto&& belongs) {
        while (at < name.size() && belongs(name[at])) ++at;
        return at;
    };
    std::vector<Token> tokens;
    for (std::size_t at = 0; at < name.size(); at = end_of(at, is_word) + 1) {
        if (!is_digit(name[at])) continue;
        const auto start = at;
        at = end_of(at, is_digit);
        if (at + 1 < name.size() && name[at] == '.' && is_digit(name[at + 1]))
            at = end_of(at + 1, is_digit);
        // "433.92 MHz" is a quantity, but the letter in "take 2 k" is no unit.
        const bool spaced = name.substr(at, 1) == " " && end_of(at + 1, is_word) > at + 2;
        const auto unit = spaced ? at + 1 : at;
        tokens.push_back({name.substr(start, at - start),
                          name.substr(unit, end_of(unit, is_word) - unit), start});
    }
    return tokens;
}

/// Why a number that may be only a part of one is not used; empty if it is whole.
std::string_view doubt_about(std::string_view name, const Token& token) {
    if (is_tail(name, token.start))
        return name[token.start - 1] == ','
                   ? "has a number with a comma in its name, which is not used: write a decimal "
                     "comma as a point"
                   : "has a number in its name that runs on from what is before it, and is not "
                     "used: put '_' before the number";
    // A bare M or k is rtl_433's, which writes a point.
    if (token.unit.size() > 1 && may_be_decimals(name, token.start))
        return "has a number in its name with a '_' that may be a decimal point, so it is not "
               "used: write a point, or '-' between two numbers";
    return {};
}

void add_once(std::vector<double>& values, double value) {
    if (std::ranges::count(values, value) == 0) values.push_back(value);
}

}  // namespace

NameFacts from_tokens(std::string_view name) {
    const auto tokens = tokens_in(name);
    // "40m" is an amateur band, unless the name is one of rtl_433's put into lower case.
    const bool has_bare_rate = std::ranges::count(tokens, "k", &Token::unit) > 0;
    NameFacts found;
    std::vector<double> rates, bare_rates;
    bool after_center = false, after_both = false, center_in_doubt = false;
    for (const auto& token : tokens) {
        const auto unit = lower_case(token.unit);
        const bool is_rate = unit == "k" || unit.ends_with("sps");
        const bool is_center =
            token.unit == "M" || unit.ends_with("hz") || (unit == "m" && has_bare_rate);
        if (!is_rate && !is_center) continue;
        const auto fact = hertz(std::string{token.number} + unit,
                                is_rate ? is_sample_rate : is_frequency, plain_origin);
        // In URH's order, which outlives a change of separators, the bandwidth comes third.
        const bool in_hertz = unit.ends_with("hz");
        const bool third = std::exchange(after_both, after_center && unit.ends_with("sps"));
        const bool too_wide = fact && !rates.empty() && fact->value > 10 * rates.back() &&
                              !found.loose_hz.empty() && fact->value > found.loose_hz.back();
        if (third && in_hertz && !too_wide) continue;
        after_center = in_hertz;
        if (const auto doubt = doubt_about(name, token); !doubt.empty()) {
            found.warnings.emplace_back(doubt);
            center_in_doubt = center_in_doubt || is_center;
            continue;
        }
        if (fact)
            add_once(is_center ? found.loose_hz : unit == "k" ? bare_rates : rates, fact->value);
    }
    // Beside a rate that says that it is one, "125k" is a bandwidth.
    if (rates.empty()) rates = bare_rates;
    if (rates.size() == 1) found.facts.sample_rate_hz = {rates[0], std::string{plain_origin}};
    if (rates.size() > 1)
        found.warnings.push_back(
            fmt::format("has {} in its name, which are not used: only one can be the rate",
                        in_a_list(rates, "S/s")));
    if (center_in_doubt) found.loose_hz.clear();
    found.facts.center_hz = center_among(found.loose_hz, found.facts.sample_rate_hz);
    return found;
}

std::optional<Fact<double>> center_among(std::span<const double> candidates_hz,
                                         const std::optional<Fact<double>>& rate_hz) {
    if (candidates_hz.empty()) return std::nullopt;
    const double highest = std::ranges::max(candidates_hz);
    const auto too_wide = [&](double hz) { return hz > rate_hz->value; };
    // A radio's filter may be somewhat wider than its rate.
    const bool stands_out = rate_hz && highest > 2 * rate_hz->value &&
                            std::ranges::count_if(candidates_hz, too_wide) == 1;
    if (candidates_hz.size() > 1 && !stands_out) return std::nullopt;
    return Fact<double>{highest, std::string{plain_origin}};
}

std::string in_a_list(std::span<const double> values, std::string_view unit) {
    std::string list;
    for (std::size_t at = 0; at < values.size(); ++at)
        list += (at == 0                  ? ""
                 : at + 1 < values.size() ? ", "
                                          : " and ") +
                format_si(values[at], unit);
    return list;
}

bool may_be_decimals(std::string_view text, std::size_t start) {
    if (start < 2 || text[start - 1] != '_') return false;
    const auto end = std::min(text.find_first_not_of(digits, start), text.size());
    const auto after = lower_case(text.substr(end, 3));
    if (after.starts_with('.')) return false;
    // Nobody names a file to a ten-thousandth of a hertz.
    if (end - start > 3 && (after.starts_with("hz") || after == "sps")) return false;
    const auto before = text.substr(0, start - 1);
    const auto whole = before.substr(digits_before(before, before.size()));
    if (whole.empty() || whole.size() > 4 || (whole[0] == '0' && whole.size() > 1)) return false;
    return !find_sample_type(before.substr(before.find_last_of("_-. ") + 1)) &&
           !ends_with_date_or_time(before);
}

std::optional<Fact<double>> hertz(std::string_view text, bool (*fits)(double),
                                  std::string_view origin) {
    try {
        const double value = parse_quantity(text, Quantity::frequency);
        if (fits(value)) return Fact<double>{value, std::string{origin}};
        return std::nullopt;
    } catch (const InputError&) {
        return std::nullopt;
    }
}

std::string urh_quantity(std::string_view field) {
    const auto last = field.find_last_of(digits);
    if (last == npos) return {};
    auto start = digits_before(field, last + 1);
    if (may_be_decimals(field, start) ||
        (start > 1 && field[start - 1] == '.' && is_digit(field[start - 2])))
        start = digits_before(field, start - 1);
    if (is_tail(field, start) || (start > 0 && is_letter(field[start - 1]))) return {};
    std::string text{field.substr(start)};
    std::ranges::replace(text, '_', '.');
    return text;
}

}  // namespace spectrad
