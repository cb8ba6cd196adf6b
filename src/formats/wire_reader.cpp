#include "formats/wire_reader.h"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <set>
#include <utility>

#include "core/errors.h"
#include "core/grid.h"
#include "core/text.h"
#include "formats/json_text.h"

namespace spectrad {
namespace {

/// Core's types only point to their words, of which a daemon has few.
std::string_view lasting(const std::string& word) {
    constexpr std::size_t most_words = 256;
    static std::mutex mutex;
    static std::set<std::string> words;
    const std::lock_guard lock{mutex};
    if (words.size() == most_words && !words.contains(word)) return "?";
    return *words.insert(word).first;
}

std::int64_t time_ns_in(const WireMessage& message) {
    return static_cast<std::int64_t>(
        std::min<std::uint64_t>(message.count("time_ns").value_or(0), INT64_MAX));
}

std::optional<Gain> gain_in(const WireMessage& message) {
    const auto text = message.text("gain_db");
    if (text.empty()) return std::nullopt;
    return Gain{.automatic = text == "auto", .db = message.number("gain_db")};
}

/// Empty unless the payload is what the header says, in a type that is known.
std::vector<float> levels_in(const WireMessage& message, std::string_view payload) {
    const auto dtype = message.text("dtype");
    std::vector<float> levels;
    if (dtype == "|u1") {
        if (!message.header.contains("offset_db") || !message.header.contains("step_db")) return {};
        const double offset_db = message.number("offset_db"), step_db = message.number("step_db");
        levels.reserve(payload.size());
        for (const char steps : payload)
            levels.push_back(
                static_cast<float>(offset_db + step_db * static_cast<unsigned char>(steps)));
    } else if ((dtype == "<f4" || dtype.empty()) && payload.size() % sizeof(float) == 0) {
        levels.resize(payload.size() / sizeof(float));
        std::ranges::copy(payload, reinterpret_cast<char*>(levels.data()));
    }
    return levels;
}

std::optional<SpectraPart> spectra_in(WireMessage& message) {
    constexpr double highest_hz = 1e15, finest_hz = 1e-9;
    constexpr std::uint64_t most_ranges = 4096;
    constexpr float wildest_db = 999;
    const Axis axis{.center_hz = message.number("center_hz"),
                    .sample_rate_hz = message.number("sample_rate_hz"),
                    .start_hz = message.number("start_hz"),
                    .step_hz = message.number("step_hz"),
                    .bins = static_cast<std::uint32_t>(message.values.size()),
                    .fft_size = static_cast<std::uint32_t>(message.count("fft_size").value_or(0)),
                    .window = lasting(message.text("window")),
                    .rbw_hz = message.number("rbw_hz"),
                    .unit = lasting(message.text("unit"))};
    SpectraPart part{{{.sequence = message.count("sequence").value_or(0),
                       .time_ns = time_ns_in(message),
                       .duration_s = message.number("duration_s"),
                       .frames = message.count("frames").value_or(1),
                       .lost_samples = message.count("lost_samples").value_or(0),
                       .gain = gain_in(message),
                       .tuning = message.count("tuning").value_or(0),
                       .sweep = message.count("sweep")},
                      {Trace::mean},
                      {{axis, message.count("first_sample").value_or(0)}}},
                     message.text("trace"),
                     message.count("range").value_or(0),
                     message.count("ranges").value_or(1),
                     std::max<std::uint64_t>(message.count("joined_bins").value_or(1), 1)};
    const auto edges = grid_of(axis).edges();
    if (message.count("bins") != axis.bins || axis.step_hz < finest_hz || edges.span_hz() <= 0 ||
        edges.start_hz < -highest_hz || edges.stop_hz > highest_hz ||
        part.range >= part.ranges_due || part.ranges_due > most_ranges)
        return std::nullopt;
    for (const auto& trace : trace_names)
        if (trace.name == part.trace_name) part.traces = {trace.value};
    for (float& db : message.values)
        db = std::isnan(db) ? absent : std::clamp(db, -wildest_db, wildest_db);
    part.ranges.front().levels(part.traces.front()) = std::move(message.values);
    return part;
}

HeardStatus status_in(const WireMessage& message) {
    const auto if_any = [](const std::string& text) {
        return text.empty() ? std::nullopt : std::optional{text};
    };
    HeardStatus status{{.time_ns = time_ns_in(message),
                        .reason = if_any(message.text("reason")),
                        .backend = message.text("backend"),
                        .fallback_reason = if_any(message.text("fallback_reason")),
                        .samples_lost = message.count("samples_lost").value_or(0),
                        .load = message.number("load"),
                        .clipped_fraction = message.number("clipped_fraction")},
                       message.text("state")};
    for (const auto& state : state_names)
        if (state.name == status.state_name) status.state = state.value;
    if (const auto open = message.count("signals_open"))
        status.findings.detection = DetectionStatus{.signals_open = *open};
    for (const auto& entry : message.header.value("alarms", nlohmann::ordered_json{})) {
        const WireMessage alarm{.header = entry};
        auto& heard = status.findings.alarms.emplace_back(
            AlarmStatus{.name = alarm.text("name"), .unit = lasting(alarm.text("unit"))});
        if (alarm.text("raised").empty()) continue;
        heard.raised = alarm.text("raised") == "true";
        heard.level_db = alarm.number("level_db");
    }
    for (const auto& [list, entries] : message.header.items()) {
        if (!entries.is_array()) continue;
        for (const auto& entry : entries)
            if (entry.contains("problem"))
                status.outputs.push_back(
                    {.list = lasting(list),
                     .problem = if_any(WireMessage{.header = entry}.text("problem"))});
    }
    return status;
}

decltype(Update::content) event_in(const WireMessage& message) {
    const auto kind = message.text("kind");
    const auto time_ns = time_ns_in(message);
    if (kind == "signal" || kind == "signal_started")
        return SignalEvent{.id = message.count("id").value_or(0),
                           .ended = kind == "signal",
                           .time_ns = time_ns,
                           .duration_s = message.number("duration_s"),
                           .center_hz = message.number("center_hz"),
                           .bandwidth_hz = message.number("bandwidth_hz"),
                           .peak_db = message.number("peak_db"),
                           .intermittent = message.text("intermittent") == "true"};
    if (kind == "alarm")
        return AlarmEvent{message.text("name"), message.text("state") == "raised", time_ns,
                          message.number("level_db"), lasting(message.text("unit"))};
    if (kind == "floor_changed") return FloorChange{time_ns, message.number("change_db")};
    if (kind == "tuned") return Retuned{time_ns, message.number("center_hz")};
    if (kind == "clock_step") return ClockStep{time_ns, message.number("step_s")};
    return OtherEvent{kind, message.text("reason")};
}

}  // namespace

std::optional<WireMessage> WireMessage::from(std::span<const std::string_view> parts) {
    constexpr std::size_t longest_header = 1 << 20;
    if (parts.size() != 3 || parts[1].size() > longest_header) return std::nullopt;
    WireMessage message{printable(parts[0])};
    try {
        message.header = parse_json(parts[1]);
    } catch (const InputError&) {
        return std::nullopt;
    }
    if (!message.header.is_object()) return std::nullopt;
    if (!message.topic.starts_with("spectrum/")) return message;
    message.values = levels_in(message, parts[2]);
    if (message.values.empty()) return std::nullopt;
    return message;
}

double WireMessage::number(const char* key) const {
    const auto found = header.find(key);
    return found != header.end() && found->is_number() ? found->get<double>() : 0;
}

std::optional<std::uint64_t> WireMessage::count(const char* key) const {
    const auto found = header.find(key);
    if (found == header.end() || !found->is_number_unsigned()) return std::nullopt;
    return found->get<std::uint64_t>();
}

std::string WireMessage::text(const char* key) const {
    constexpr std::size_t longest = 1000;
    const auto found = header.find(key);
    if (found == header.end() || found->is_null()) return {};
    const auto words = found->is_string() ? found->get<std::string>() : found->dump();
    return printable(printable(words).substr(0, longest));
}

std::optional<Update> Update::from(std::span<const std::string_view> parts) {
    auto message = WireMessage::from(parts);
    if (!message) return std::nullopt;
    Update update{{message->text("node"), message->text("pipeline"), message->text("run")}};
    if (!message->values.empty()) {
        auto part = spectra_in(*message);
        if (!part) return std::nullopt;
        update.content = std::move(*part);
    } else if (message->topic.starts_with("status/")) {
        update.content = status_in(*message);
    } else if (message->topic.starts_with("event/")) {
        update.content = event_in(*message);
    }
    return update;
}

std::vector<SweepAssembler::Result> SweepAssembler::add(const std::string& run, SpectraPart part) {
    auto& ranges = open_.spectra.ranges;
    if (run_ != run) ranges.clear();
    if (run_ == run && part.sequence > next_sequence_) missed_ += part.sequence - next_sequence_;
    if (run_ && (run_ != run || part.sequence != next_sequence_)) open_.after_gap = true;
    run_ = run;
    next_sequence_ = part.sequence + 1;

    std::vector<Result> ended;
    if (!ranges.empty() && (part.sweep != open_.spectra.sweep ||
                            part.ranges.front().axis.start_hz <= ranges.back().axis.start_hz))
        ended.push_back(std::exchange(open_, {}));
    if (part.lost_samples > 0) open_.after_gap = true;
    const bool is_last = std::max<std::uint64_t>(part.range, ranges.size()) + 1 >= part.ranges_due;
    if (ranges.empty())
        open_.spectra = std::move(part);
    else
        ranges.push_back(std::move(part.ranges.front()));
    if (is_last) ended.push_back(std::exchange(open_, {}));
    return ended;
}

}  // namespace spectrad
