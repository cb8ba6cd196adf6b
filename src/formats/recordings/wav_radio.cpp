#include "formats/recordings/wav_radio.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "formats/recordings/bytes.h"
#include "formats/recordings/calendar.h"

namespace spectrad {
namespace {

/// A file is named a little before or after its first sample.
constexpr std::int64_t naming_delay_ns = 10 * second_ns;

/// Writers leave 0 in the fields that they do not know.
std::optional<Fact<double>> center_from(double hz, const char* origin) {
    if (hz == 0 || !is_frequency(hz)) return std::nullopt;
    return Fact<double>{hz, origin};
}

std::optional<Fact<std::int64_t>> start_from(double unix_s, const char* origin) {
    if (!(unix_s > 0 && unix_s < static_cast<double>(latest_time_ns) / 1e9)) return std::nullopt;
    return {{static_cast<std::int64_t>(unix_s) * second_ns, origin}};
}

/// The XML is flat and its values are plain, so finding them needs no parser.
std::string_view xml_value(std::string_view xml, std::string_view name) {
    for (auto at = xml.find(name); at != std::string_view::npos; at = xml.find(name, at + 1)) {
        const auto rest = xml.substr(at + name.size());
        if (!rest.starts_with("=\"") && !rest.starts_with("='") && !rest.starts_with('>')) continue;
        const auto value = rest.substr(rest[0] == '>' ? 1 : 2);
        return value.substr(0, value.find_first_of("\"'<"));
    }
    return {};
}

double xml_number(std::string_view xml, std::string_view name) {
    const auto text = xml_value(xml, name);
    double value = 0;
    if (!text.empty()) std::from_chars(text.data(), text.data() + text.size(), value);
    return value;
}

Facts read_xml(std::string_view xml) {
    constexpr auto origin = "auxi chunk (XML)";
    Facts facts{.center_hz = center_from(xml_number(xml, "RadioCenterFreq"), origin),
                .start_time_ns = start_from(xml_number(xml, "UTCSeconds"), origin)};
    const auto time = match_time(xml_value(xml, "CurrentTimeUTC"), "DD-MM-YYYY hh:mm:ss");
    if (const auto ns = time ? from_utc(*time) : std::nullopt; ns && !facts.start_time_ns)
        facts.start_time_ns = {*ns, origin};
    return facts;
}

/// How far a clock is ahead of another, if that is the offset of some time zone; else 0.
std::int64_t zone_between(std::int64_t ahead_ns, std::int64_t behind_ns) {
    constexpr std::int64_t step_ns = 900 * second_ns;
    const auto difference = ahead_ns - behind_ns;
    const auto steps = std::llround(static_cast<double>(difference) / step_ns);
    const bool close = std::abs(difference - steps * step_ns) <= naming_delay_ns;
    return close && std::abs(steps) <= 56 ? steps * step_ns : 0;
}

Facts read_binary(std::string_view body, const NameFacts& name) {
    const auto& named = name.facts;
    Facts facts;
    const bool too_high = named.center_hz && named.center_hz->value >= 0x1p32;
    if (body.size() >= 36 && !too_high)
        facts.center_hz = center_from(static_cast<double>(number_at(body, 32, 4)), "auxi chunk");

    const auto field = [body](std::size_t index) {
        return static_cast<int>(number_at(body, 2 * index, 2));
    };
    // Field 2 is the day of the week.
    const auto start = from_utc({field(0), field(1), field(3), field(4), field(5), field(6)});
    if (body.size() < 16 || !start || field(7) > 999) return facts;
    const auto time_ns = *start + field(7) * std::int64_t{1'000'000};
    const auto zone_ns = name.written_in_utc && name.written_time_ns
                             ? zone_between(time_ns, *name.written_time_ns)
                             : 0;
    if (zone_ns == 0)
        facts.start_time_ns = {time_ns, "auxi chunk, taken as UTC"};
    else
        facts.start_time_ns = {std::clamp<std::int64_t>(time_ns - zone_ns, 0, latest_time_ns - 1),
                               "auxi chunk, in the time zone that the file name shows"};
    return facts;
}

std::string compare_times(const Facts& facts, const NameFacts& name, bool known_utc) {
    if (!facts.start_time_ns || !name.written_time_ns) return {};
    const auto start_ns = facts.start_time_ns->value;
    const auto named_ns = *name.written_time_ns;
    if (std::abs(start_ns - named_ns) <= naming_delay_ns) return {};
    if (known_utc && !name.written_in_utc && zone_between(named_ns, start_ns) != 0) return {};
    auto written = format_time(named_ns);
    if (!name.written_in_utc) written.pop_back();
    return fmt::format(
        "has the time {} in its name, but its auxi chunk is taken to say {}; set 'start_time' if "
        "that is wrong",
        written, format_time(start_ns));
}

}  // namespace

AuxiFacts read_auxi(std::string_view body, const NameFacts& name) {
    // The XML is often UTF-16, which without its zeros is ASCII wherever it matters.
    std::string text{body};
    std::erase(text, '\0');
    // The binary form starts with a year, which no two bytes of text would make.
    const auto year = number_at(body, 0, 2);
    const bool is_xml = (year < 1970 || year > 2149) && text.find('<') < 8;
    const auto facts = is_xml ? read_xml(text) : read_binary(body, name);
    return {facts, compare_times(facts, name, is_xml)};
}

Facts read_rcvr(std::string_view body) {
    constexpr auto origin = "rcvr chunk";
    if (body.size() < 12) return {};
    return {.center_hz = center_from(static_cast<double>(number_at(body, 0, 4)), origin),
            .start_time_ns = start_from(static_cast<double>(number_at(body, 8, 4)), origin)};
}

}  // namespace spectrad
