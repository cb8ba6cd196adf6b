#include "views/terminal/message.h"

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <nlohmann/json.hpp>

#include "core/text.h"
#include "core/units.h"

namespace spectrad::watch {
namespace {

using Json = nlohmann::ordered_json;

struct Message {
    std::string topic;
    Json header;
    std::optional<std::vector<float>> values;  ///< A spectrum's.
};

/// None for anything that is not one of spectrad's messages.
std::optional<Message> decode(const Parts& parts) {
    constexpr std::size_t longest_header = 1 << 20;
    if (parts.size() != 3 || parts[1].size() > longest_header ||
        parts[2].size() % sizeof(float) != 0)
        return std::nullopt;
    bool too_deep = false;
    const auto limit_depth = [&](int depth, Json::parse_event_t, Json&) {
        too_deep = too_deep || depth > 32;
        return !too_deep;
    };
    Message message{printable(parts[0]), Json::parse(parts[1], limit_depth, false)};
    if (too_deep || !message.header.is_object()) return std::nullopt;
    if (message.topic.starts_with("spectrum/")) {
        if (parts[2].empty()) return std::nullopt;
        message.values.emplace(parts[2].size() / sizeof(float));
        std::memcpy(message.values->data(), parts[2].data(), parts[2].size());
    }
    return message;
}

double number_in(const Json& header, const char* key) {
    const auto found = header.find(key);
    return found != header.end() && found->is_number() ? found->get<double>() : 0;
}

std::optional<std::uint64_t> count_in(const Json& header, const char* key) {
    const auto found = header.find(key);
    if (found == header.end() || !found->is_number_unsigned()) return std::nullopt;
    return found->get<std::uint64_t>();
}

std::string words(const Json& value) {
    return printable(value.is_string() ? value.get<std::string>() : value.dump());
}

/// Empty for null, and no longer than a screen could show.
std::string text_in(const Json& header, const char* key) {
    constexpr std::size_t longest = 1000;
    const auto found = header.find(key);
    if (found == header.end() || found->is_null()) return {};
    return printable(words(*found).substr(0, longest));
}

std::string as_json(Message message) {
    message.header["topic"] = message.topic;
    auto line = message.header.dump();
    if (!message.values) return line + '\n';
    // Written by hand, since the library would give each float the 17 digits of a double.
    line.back() = ',';
    line += R"("values":[)";
    for (const float value : *message.values)
        line += std::isfinite(value) ? fmt::format("{},", value) : "null,";
    line.back() = ']';
    return line + "}\n";
}

std::string as_summary(const Message& message) {
    const auto field = [&](const char* key) {
        const auto found = message.header.find(key);
        return found == message.header.end() ? "?" : words(*found);
    };
    const auto number = [&](const char* key) { return number_in(message.header, key); };
    if (message.values) {
        const auto peak = std::ranges::max_element(*message.values);
        const auto bin = static_cast<double>(peak - message.values->begin());
        return fmt::format("{} #{}: peak {:.1f} {} at {}\n", message.topic, field("sequence"),
                           *peak, field("unit"),
                           format_si(number("start_hz") + bin * number("step_hz"), "Hz"));
    }
    if (message.topic.starts_with("status/"))
        return fmt::format("{} {} on {}, load {:.1f}%, {} samples lost\n", message.topic,
                           field("state"), field("backend"), 100 * number("load"),
                           field("samples_lost"));
    return fmt::format("{} {}\n", message.topic, field("kind"));
}

/// None unless its axis can be drawn.
std::optional<SpectrumUpdate> spectrum_from(const Json& header, std::vector<float> values) {
    constexpr double highest_hz = 1e15, finest_hz = 1e-9;
    constexpr std::uint64_t most_ranges = 4096;
    constexpr float wildest_db = 999;
    for (float& db : values) db = std::isnan(db) ? absent : std::clamp(db, -wildest_db, wildest_db);
    SpectrumUpdate spectrum{
        .trace = text_in(header, "trace"),
        .unit = text_in(header, "unit"),
        .sequence = count_in(header, "sequence").value_or(0),
        .after_loss = number_in(header, "lost_samples") > 0,
        .rbw_hz = number_in(header, "rbw_hz"),
        .sweep = count_in(header, "sweep"),
        .range = count_in(header, "range").value_or(0),
        .ranges = count_in(header, "ranges").value_or(1),
        .levels = {number_in(header, "start_hz"), number_in(header, "step_hz"), std::move(values)}};
    const auto band = spectrum.levels.band();
    if (count_in(header, "bins") != spectrum.levels.db.size() ||
        spectrum.levels.step_hz < finest_hz || band.span_hz() <= 0 || band.low_hz < -highest_hz ||
        band.high_hz > highest_hz || spectrum.range >= spectrum.ranges ||
        spectrum.ranges > most_ranges)
        return std::nullopt;
    return spectrum;
}

StatusUpdate status_from(const Json& header) {
    StatusUpdate status{.state = text_in(header, "state"),
                        .reason = text_in(header, "reason"),
                        .backend = text_in(header, "backend"),
                        .fallback_reason = text_in(header, "fallback_reason"),
                        .samples_lost = count_in(header, "samples_lost").value_or(0),
                        .load = number_in(header, "load"),
                        .clipped_fraction = number_in(header, "clipped_fraction"),
                        .signals_open = count_in(header, "signals_open")};
    if (const auto logs = header.find("logs"); logs != header.end())
        for (const auto& log : *logs)
            if (status.log_problem.empty()) status.log_problem = text_in(log, "problem");
    return status;
}

decltype(Update::content) event_from(const Json& header) {
    const auto kind = text_in(header, "kind");
    const auto number = [&](const char* key) { return number_in(header, key); };
    if (kind == "signal" || kind == "signal_started")
        return SignalUpdate{text_in(header, "id"), kind == "signal",       number("duration_s"),
                            number("center_hz"),   number("bandwidth_hz"), number("peak_db")};
    if (kind == "tuned") return EventUpdate{"tuned to " + format_si(number("center_hz"), "Hz")};
    if (kind == "clock_step")
        return EventUpdate{fmt::format("the daemon's clock moved by {:+.3f} s", number("step_s"))};
    const auto reason = text_in(header, "reason");
    return EventUpdate{reason.empty() ? kind : kind + ": " + reason};
}

}  // namespace

std::optional<std::string> json_line(const Parts& parts) {
    auto message = decode(parts);
    return message ? std::optional{as_json(std::move(*message))} : std::nullopt;
}

std::optional<std::string> summary_line(const Parts& parts) {
    const auto message = decode(parts);
    return message ? std::optional{as_summary(*message)} : std::nullopt;
}

std::optional<Update> update_from(const Parts& parts) {
    auto message = decode(parts);
    if (!message) return std::nullopt;
    const auto& header = message->header;
    const auto time_ns = count_in(header, "time_ns").value_or(0);
    Update update{text_in(header, "node"), text_in(header, "pipeline"), text_in(header, "run"),
                  static_cast<std::int64_t>(std::min<std::uint64_t>(time_ns, INT64_MAX))};
    if (message->values) {
        auto spectrum = spectrum_from(header, std::move(*message->values));
        if (!spectrum) return std::nullopt;
        update.content = std::move(*spectrum);
    } else if (message->topic.starts_with("status/")) {
        update.content = status_from(header);
    } else if (message->topic.starts_with("event/")) {
        update.content = event_from(header);
    }
    return update;
}

}  // namespace spectrad::watch
