#include "formats/logs/event_reader.h"

#include <fmt/core.h>

#include "core/text.h"
#include "formats/json_text.h"
#include "formats/recordings/calendar.h"
#include "formats/wire_reader.h"

namespace spectrad::logs {
namespace {

constexpr std::size_t longest_event = std::size_t{64} * 1024;

double figure_in(const WireMessage& event, const char* key, double least, double most) {
    const auto found = event.header.find(key);
    if (found == event.header.end() || !found->is_number() || event.number(key) < least ||
        event.number(key) > most)
        throw InputError{fmt::format("has no fit number for '{}'", key)};
    return event.number(key);
}

}  // namespace

bool starts_like_events(Input& input) {
    FieldReader text{input.peek(4096)};
    for (int lines = 0; lines < 8; ++lines) {
        const auto line = trimmed(text.next_line(longest_event).value_or(""));
        if (line.starts_with('{') && line.find("\"time_ns\"") != line.npos &&
            line.find("\"kind\"") != line.npos)
            return true;
    }
    return false;
}

std::optional<LoggedEvent> EventReader::next() {
    while (auto line = text_.next_line(longest_event)) {
        ++line_;
        // A power cut leaves zeros, and files that were joined keep their marks.
        line = trimmed(line->substr(line->rfind('\0') + 1));
        if (line->starts_with("\uFEFF")) line->remove_prefix(3);
        if (line->empty()) continue;
        try {
            return parse(*line);
        } catch (const InputError& cause) {
            if (skipped_++ == 0) first_damage_ = fmt::format("line {} {}", line_, cause.what());
        }
    }
    return std::nullopt;
}

LoggedEvent EventReader::parse(std::string_view line) {
    WireMessage message;
    try {
        message.header = parse_json(line);
    } catch (const InputError&) {
        throw InputError{"is not one whole JSON object"};
    }
    const auto kind = message.header.is_object() ? message.text("kind") : "";
    if (kind.empty()) throw InputError{"has no 'kind'"};
    // A tool that keeps numbers as doubles writes a time with an exponent.
    const double rough_ns = figure_in(message, "time_ns", 0, latest_time_ns);
    LoggedEvent event{
        message.text("node") + '\n' + message.text("pipeline") + '\n' + message.text("run"),
        static_cast<std::int64_t>(
            message.count("time_ns").value_or(static_cast<std::uint64_t>(rough_ns)))};
    if (kind != "signal" && kind != "signal_started") return event;
    unit_ = message.text("unit");
    event.signal = {
        .id = static_cast<std::uint64_t>(std::clamp(message.number("id"), 0., 1e18)),
        .ended = kind == "signal",
        .time_ns = event.time_ns,
        .duration_s = figure_in(message, "duration_s", 0, 1e9),
        .center_hz = figure_in(message, "center_hz", -highest_frequency_hz, highest_frequency_hz),
        .bandwidth_hz = figure_in(message, "bandwidth_hz", 0, highest_frequency_hz),
        .peak_db = figure_in(message, "peak_db", -1000, 1000),
        .unit = unit_};
    return event;
}

}  // namespace spectrad::logs
