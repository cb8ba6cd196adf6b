#include "sources/recordings/file_name.h"

#include <algorithm>
#include <utility>

#include "core/errors.h"
#include "core/text.h"
#include "core/units.h"
#include "sources/recordings/bytes.h"
#include "sources/recordings/calendar.h"

namespace spectrad {
namespace {

using Fields = std::vector<std::string_view>;
constexpr auto npos = std::string_view::npos;
constexpr std::string_view digits = "0123456789";
constexpr std::string_view plain_origin = "file name";

bool is_letter(char letter) { return (letter | 0x20) >= 'a' && (letter | 0x20) <= 'z'; }
bool all_digits(std::string_view text) {
    return !text.empty() && text.find_first_not_of(digits) == npos;
}

bool is_word(char letter) { return is_letter(letter) || is_digit(letter); }

/// Where the digits that end at `end` begin.
std::size_t digits_before(std::string_view text, std::size_t end) {
    return text.substr(0, end).find_last_not_of(digits) + 1;
}

/// Whether the number at `start` may be decimals, as in URH's 433_92. A date, a counter with
/// leading zeros and the 16 of cs16 are no whole part.
bool may_be_decimals(std::string_view text, std::size_t start) {
    if (start < 2 || text[start - 1] != '_') return false;
    if (text.substr(start, text.find_first_not_of(digits, start) + 1 - start).ends_with('.'))
        return false;
    const auto before = text.substr(0, start - 1);
    const auto whole = before.substr(digits_before(before, before.size()));
    if (whole.empty() || whole.size() > 4 || (whole[0] == '0' && whole.size() > 1)) return false;
    return !find_sample_type(before.substr(before.find_last_of("_-. ") + 1));
}

/// Whether the number at `start` is the end of a longer one: x433.92, 433,92, 1.2.5, .5 or 2e+6.
bool is_tail(std::string_view text, std::size_t start) {
    const auto back = [&](std::size_t count) { return start < count ? ' ' : text[start - count]; };
    if (back(1) == '.') return !is_letter(back(2));
    if (back(1) == '+') return (back(2) | 0x20) == 'e' && is_digit(back(3));
    return back(1) == ',' && is_digit(back(2));
}

Fields split(std::string_view text, std::string_view separators) {
    Fields fields;
    for (auto end = text.find_first_of(separators); end != npos;
         end = text.find_first_of(separators)) {
        fields.push_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    fields.push_back(text);
    return fields;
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

enum class Zone { utc, local };

/// The first time of that pattern in the name that is not part of a longer number.
std::optional<Fact<std::int64_t>> find_time(std::string_view name, std::string_view pattern,
                                            Zone zone, const std::string& origin) {
    for (std::size_t at = 0, end = pattern.size(); end <= name.size(); ++at, ++end) {
        const auto time = match_time(name.substr(at, pattern.size()), pattern);
        if (!time || (at > 0 && is_digit(name[at - 1]))) continue;
        if (end < name.size() && is_digit(name[end])) continue;
        if (const auto ns = zone == Zone::utc ? from_utc(*time) : from_local(*time))
            return {{*ns, zone == Zone::utc ? origin : origin + ", taken as this machine's time"}};
    }
    return std::nullopt;
}

std::optional<Fact<std::int64_t>> find_utc_time(std::string_view name, const std::string& origin) {
    const auto time = find_time(name, "YYYYMMDD_hhmmssz", Zone::utc, origin);
    return time ? time : find_time(name, "YYYYMMDDthhmmssz", Zone::utc, origin);
}

/// gqrx_20240517_093000_433920000_1800000_fc
std::optional<NameFacts> as_gqrx(std::string_view stem) {
    const auto fields = split(stem, "_ ");
    if (fields.size() < 4 || fields[0] != "gqrx" || !all_digits(fields[3])) return std::nullopt;
    const std::string origin = "file name (gqrx)";
    NameFacts found;
    found.facts.start_time_ns = find_time(stem, "YYYYMMDD_hhmmss", Zone::utc, origin);
    if (!found.facts.start_time_ns) return std::nullopt;
    found.facts.center_hz = hertz(fields[3], is_frequency, origin);
    found.written_in_utc = true;
    found.audio = fields.size() == 4;
    if (fields.size() > 5 && all_digits(fields[4]) && fields[5] == "fc") {
        found.facts.sample_rate_hz = hertz(fields[4], is_sample_rate, origin);
        found.facts.format = {parse_sample_type("cf32"), origin};
    }
    return found;
}

/// The quantity that ends a field of URH's, whatever a user has put before it: door_433_92mhz.
std::string urh_quantity(std::string_view field) {
    const auto last = field.find_last_of(digits);
    if (last == npos) return {};
    auto start = digits_before(field, last + 1);
    if (may_be_decimals(field, start) ||
        (start > 1 && field[start - 1] == '.' && is_digit(field[start - 2])))
        start = digits_before(field, start - 1);
    if (is_tail(field, start) || (start > 0 && is_letter(field[start - 1]))) return {};
    std::string text{field.substr(start)};
    std::replace(text.begin(), text.end(), '_', '.');
    return text;
}

/// rtl-sdr-20240517_093000-433_92mhz-2msps-2mhz, where the last part is the bandwidth.
std::optional<NameFacts> as_urh(std::string_view stem) {
    const std::string origin = "file name (URH)";
    const auto quantity = [&](std::string_view field, std::string_view unit, bool (*fits)(double)) {
        return field.ends_with(unit) ? hertz(urh_quantity(field), fits, origin) : std::nullopt;
    };
    const auto fields = split(stem, "-");
    for (std::size_t at = 0; at + 1 < fields.size(); ++at) {
        NameFacts found;
        found.facts.center_hz = quantity(fields[at], "hz", is_frequency);
        if (!found.facts.center_hz) continue;
        const auto rate = fields[at + 1].substr(0, fields[at + 1].find("sps") + 3);
        found.facts.sample_rate_hz = quantity(rate, "sps", is_sample_rate);
        if (!found.facts.sample_rate_hz) continue;
        found.facts.start_time_ns = find_time(stem, "YYYYMMDD_hhmmss", Zone::local, origin);
        return found;
    }
    return std::nullopt;
}

/// 20200813t065220z_77500_station_iq
std::optional<NameFacts> as_kiwi(std::string_view stem) {
    const auto fields = split(stem, "_");
    if (fields.size() < 3 || !all_digits(fields[1])) return std::nullopt;
    const std::string origin = "file name (KiwiSDR)";
    NameFacts found;
    found.facts.start_time_ns = find_utc_time(fields[0], origin);
    found.facts.center_hz = hertz(fields[1], is_frequency, origin);
    const auto mode = fields.back();
    if (!found.facts.start_time_ns || !mode.starts_with("iq")) return std::nullopt;
    return found;
}

/// hdsdr_20240517_093000z_7100khz_rf, and SDR++'s baseband_7100000hz_09-30-00_17-05-2024
std::optional<NameFacts> as_wav_recorder(std::string_view stem) {
    constexpr std::array<Named<std::string_view>, 6> programs{{{"sdrsharp", "SDR#"},
                                                               {"hdsdr", "HDSDR"},
                                                               {"sdruno", "SDRuno"},
                                                               {"hackrf", "hackrf_transfer"},
                                                               {"baseband", "SDR++"},
                                                               {"audio", "SDR++"}}};
    const auto fields = split(stem, "_ ");
    const auto* program = std::find_if(programs.begin(), programs.end(),
                                       [&](const auto& row) { return row.name == fields[0]; });
    if (program == programs.end()) return std::nullopt;
    const auto origin = "file name (" + std::string{program->value} + ")";

    NameFacts found;
    auto& start = found.facts.start_time_ns;
    start = find_utc_time(stem, origin);
    if (!start) start = find_time(stem, "YYYYMMDD_hhmmss", Zone::local, origin);
    if (!start) start = find_time(stem, "hh-mm-ss_DD-MM-YYYY", Zone::local, origin);
    if (!start) return std::nullopt;
    for (const auto field : fields) {
        const auto at = static_cast<std::size_t>(field.data() - stem.data());
        if (field.ends_with("hz") && !found.facts.center_hz && !may_be_decimals(stem, at))
            found.facts.center_hz = hertz(field, is_frequency, origin);
        if (field == "af" || (field == "audio" && field == fields[0])) found.audio = true;
    }
    return found;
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

/// rtl_433's way, g001_433.92M_250k, in which a later token wins.
NameFacts from_tokens(std::string_view name) {
    const auto tokens = tokens_in(name);
    // "40m" is an amateur band, unless the name is one of rtl_433's put into lower case.
    const bool has_bare_rate =
        std::any_of(tokens.begin(), tokens.end(), [](auto& token) { return token.unit == "k"; });
    NameFacts found;
    bool after_center = false, after_both = false;
    for (const auto& token : tokens) {
        const auto unit = lower_case(token.unit);
        const bool is_rate = unit == "k" || unit.ends_with("sps");
        const bool is_center =
            token.unit == "M" || unit.ends_with("hz") || (unit == "m" && has_bare_rate);
        if (!is_rate && !is_center) continue;
        // In URH's order, which outlives a change of separators, the bandwidth comes third.
        const bool in_hertz = unit.ends_with("hz");
        if (std::exchange(after_both, after_center && unit.ends_with("sps")) && in_hertz) continue;
        after_center = in_hertz;
        const auto fact = hertz(std::string{token.number} + unit,
                                is_rate ? is_sample_rate : is_frequency, plain_origin);
        if (const auto doubt = doubt_about(name, token); !doubt.empty()) {
            found.warnings.emplace_back(doubt);
            continue;
        }
        if (!fact) continue;
        (is_rate ? found.facts.sample_rate_hz : found.facts.center_hz) = fact;
        if (is_center) found.loose_center = unit != "m";
    }
    return found;
}

/// The extension, or else a word such as "cs16" elsewhere in the name.
std::optional<Fact<SampleType>> type_in(std::string_view stem, std::string_view extension) {
    if (const auto type = find_sample_type(extension)) return {{*type, "file extension"}};
    std::optional<Fact<SampleType>> found;
    if (extension == "data") found = {parse_sample_type("cu8"), "file extension"};
    const auto words = split(stem, "_-. ");
    for (std::size_t at = 0; at < words.size(); ++at) {
        // In the middle of a name, "complex" and "rf32" are as likely to mean something else.
        if (!words[at].starts_with('c') || words[at] == "complex") continue;
        auto type = find_sample_type(words[at]);
        if (!type) continue;
        const bool big = at + 1 < words.size() && words[at + 1] == "be";
        type->big_endian = big && type->number_bytes > 1;
        found = {*type, std::string{plain_origin}};
    }
    return found;
}

void find_written_time(std::string_view stem, NameFacts& found) {
    auto time = find_utc_time(stem, {});
    if (time) found.written_in_utc = true;
    for (const auto* pattern : {"YYYYMMDD_hhmmss", "YYYYMMDDthhmmss", "hh-mm-ss_DD-MM-YYYY"})
        if (!time) time = find_time(stem, pattern, Zone::utc, {});
    if (time) found.written_time_ns = time->value;
}

}  // namespace

NameFacts read_file_name(std::string_view name) {
    const auto lower = lower_case(trimmed(name));
    auto dot = std::min(lower.rfind('.'), lower.size());
    if (dot + 1 < lower.size() && is_digit(lower[dot + 1])) dot = lower.size();  // A decimal point.
    const auto stem = std::string_view{lower}.substr(0, dot);
    const auto extension = std::string_view{lower}.substr(std::min(dot + 1, lower.size()));

    std::optional<NameFacts> known;
    for (const auto pattern : {as_gqrx, as_urh, as_kiwi, as_wav_recorder})
        if (!known) known = pattern(stem);
    const auto loose = from_tokens(name);
    auto found = known ? *std::move(known) : loose;
    if (!found.facts.center_hz) found.warnings = loose.warnings;
    find_written_time(stem, found);
    found.facts.fill_from(loose.facts);
    if (auto type = type_in(stem, extension)) found.facts.format = std::move(type);
    if (!found.facts.start_time_ns)
        found.facts.start_time_ns = find_utc_time(stem, std::string{plain_origin});
    return found;
}

}  // namespace spectrad
