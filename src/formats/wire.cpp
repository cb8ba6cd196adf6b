#include "formats/wire.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/text.h"
#include "formats/findings_json.h"
#include "formats/status_figures.h"

namespace spectrad {
namespace {

using Json = nlohmann::ordered_json;

static_assert(std::endian::native == std::endian::little,
              "payloads are sent as they lie in memory");

Json opening(const Identity& identity) {
    return {{"version", 1},
            {"node", identity.node},
            {"pipeline", identity.pipeline},
            {"run", identity.run}};
}

double rounded(double value, double per_unit) { return std::round(value * per_unit) / per_unit; }

void append(std::string& json, std::string_view key, std::integral auto number) {
    const fmt::format_int digits{number};
    json.append(",\"").append(key).append("\":").append(digits.data(), digits.size());
}

/// For our own words, which need no escaping.
void append(std::string& json, std::string_view key, std::string_view word) {
    json.append(",\"").append(key).append("\":\"").append(word) += '"';
}

void add_output(Json& json, const OutputStatus& output) {
    auto& entry = json[std::string{output.list}].emplace_back();
    entry[std::string{output.label.name}] = printable(output.label.value);
    for (const auto& figure : output.figures) entry[std::string{figure.key}] = figure.value;
    entry["problem"] = json_of(output.problem);
}

Json fields_of(const SignalEvent& signal) {
    return {{"id", signal.id},
            {"duration_s", rounded(signal.duration_s, 1e7)},
            {"center_hz", rounded(signal.center_hz, 1e3)},
            {"bandwidth_hz", rounded(signal.bandwidth_hz, 1e3)},
            {"peak_db", rounded(signal.peak_db, 1e3)},
            {"unit", signal.unit},
            {"intermittent", signal.intermittent}};
}

Json fields_of(const AlarmEvent& alarm) {
    return {{"name", alarm.name},
            {"state", alarm.raised ? "raised" : "cleared"},
            {"level_db", rounded(alarm.level_db, 1e3)},
            {"unit", alarm.unit}};
}

Json fields_of(const FloorChange& change) {
    return {{"change_db", rounded(change.change_db, 1e2)}};
}

Json fields_of(const Retuned& retuned) {
    Json json{{"center_hz", retuned.center_hz}};
    if (retuned.gain) json["gain"] = json_of(retuned.gain);
    return json;
}

Json fields_of(const ClockStep& step) { return {{"step_s", step.step_s}}; }

Json fields_of(const ClipEvent& clip) {
    return {{"path", printable(clip.path)},
            {"duration_s", clip.duration_s},
            {"center_hz", clip.center_hz},
            {"sample_rate_hz", clip.sample_rate_hz}};
}

Json fields_of(const EngineSwitch& change) {
    const auto& failure = change.failure;
    Json json{{"backend", change.backend}, {"device", printable(change.device)}};
    if (!failure) return json;
    json["cause"] = failure->cause;
    json["reason"] = printable(failure->reason);
    if (const auto first = failure->first_suspect_sequence) json["first_suspect_sequence"] = *first;
    return json;
}

std::string status_text(const Identity& identity, const Status& status, bool for_operator) {
    auto json = opening(identity);
    json["time_ns"] = status.time_ns;
    json["state"] = name_of(status.state);
    json["reason"] = json_of(status.reason);
    json["backend"] = status.backend;
    json["device"] = printable(status.device);
    json["fallback_reason"] = json_of(status.fallback_reason);
    json["gain_db"] = json_of(status.gain);
    for (const auto& figure : status_figures()) {
        const auto add = [&]<class Value>(Value value) {
            if constexpr (std::is_arithmetic_v<Value>) json[std::string{figure.key}] = value;
        };
        if (!figure.key.empty() && (figure.published || for_operator))
            std::visit(add, figure.of(status));
    }
    for (const auto& output : status.outputs) add_output(json, output);
    auto text = json.dump();
    text.pop_back();
    append_findings(text, status.findings);
    text += '}';
    return text;
}

}  // namespace

std::string_view kind_of(const Event& event) {
    struct Kind {
        const char* operator()(const SignalEvent& signal) {
            return signal.ended ? "signal" : "signal_started";
        }
        const char* operator()(const AlarmEvent&) { return "alarm"; }
        const char* operator()(const FloorChange&) { return "floor_changed"; }
        const char* operator()(const ClipEvent&) { return "clip"; }
        const char* operator()(const Retuned&) { return "tuned"; }
        const char* operator()(const ClockStep&) { return "clock_step"; }
        const char* operator()(const EngineSwitch& change) {
            return change.failure ? "gpu_failed" : "gpu_recovered";
        }
    };
    return std::visit(Kind{}, event);
}

std::vector<Event> event_of_each_kind() {
    return {
        AlarmEvent{},  SignalEvent{.ended = true},
        SignalEvent{}, FloorChange{},
        ClipEvent{},   Retuned{.gain = Gain{}},
        ClockStep{},   EngineSwitch{.failure = EngineSwitch::Failure{.first_suspect_sequence = 0}},
        EngineSwitch{}};
}

Json json_of(const std::optional<std::string>& text) {
    return text ? Json(printable(*text)) : Json();
}

Json json_of(const std::optional<Gain>& gain) {
    if (!gain) return {};
    return gain->automatic ? Json("auto") : Json(gain->db);
}

Json json_of(const Identity& identity, const Status& status, bool for_operator) {
    return Json::parse(status_text(identity, status, for_operator));
}

Json json_of(const Identity& identity, const Event& event) {
    auto json = opening(identity);
    json["time_ns"] = time_ns_of(event);
    json["kind"] = kind_of(event);
    json.update(std::visit([](const auto& what) { return fields_of(what); }, event));
    return json;
}

ByteScale to_bytes(std::span<const float> levels, std::vector<std::uint8_t>& bytes) {
    // Round figures keep the header short.
    const auto [least, greatest] = std::ranges::minmax(levels);
    const double offset_db = std::floor(least * 100.0) / 100;
    const double step_db = std::max(1.0, std::ceil((greatest - offset_db) / 255 * 1000)) / 1000;
    bytes.resize(levels.size());
    std::ranges::transform(levels, bytes.begin(), [&, per_db = 1 / step_db](float level) {
        return static_cast<std::uint8_t>(std::lround((level - offset_db) * per_db));
    });
    return {offset_db, step_db};
}

WireEncoder::WireEncoder(Identity identity)
    : identity_{std::move(identity)},
      status_topic_{fmt::format("status/{}/{}/", identity_.pipeline, identity_.node)},
      event_topic_{fmt::format("event/{}/{}/", identity_.pipeline, identity_.node)} {
    for (std::size_t i = 0; i < trace_names.size(); ++i)
        spectrum_topics_[i] = fmt::format("spectrum/{}/{}/{}/", identity_.pipeline,
                                          trace_names[i].name, identity_.node);
}

std::string_view WireEncoder::header(const Spectra& spectra, std::size_t range, Trace trace,
                                     const Packing& packing) {
    auto& json = spectrum_header_;
    const auto& axis = spectra.ranges[range].axis;
    if (usual_axis_ != axis || usual_.duration_s != spectra.duration_s ||
        usual_.gain != spectra.gain || usual_.tuning != spectra.tuning) {
        auto usual = opening(identity_);
        usual.update({{"center_hz", axis.center_hz},
                      {"sample_rate_hz", axis.sample_rate_hz},
                      {"start_hz", axis.start_hz},
                      {"step_hz", axis.step_hz},
                      {"bins", axis.bins},
                      {"fft_size", axis.fft_size},
                      {"window", axis.window},
                      {"rbw_hz", axis.rbw_hz},
                      {"unit", axis.unit},
                      {"duration_s", spectra.duration_s},
                      {"gain_db", json_of(spectra.gain)},
                      {"tuning", spectra.tuning}});
        json = usual.dump();
        usual_end_ = json.size() - 1;
        usual_axis_ = axis;
        usual_ = static_cast<const Heading&>(spectra);
    }
    json.resize(usual_end_);
    append(json, "dtype", packing.scale ? "|u1" : "<f4");
    if (const auto& scale = packing.scale)
        json += fmt::format(R"(,"offset_db":{},"step_db":{})", scale->offset_db, scale->step_db);
    if (packing.joined_bins > 1) append(json, "joined_bins", packing.joined_bins);
    append(json, "trace", name_of(trace));
    append(json, "sequence", spectra.sequence + range);
    append(json, "time_ns", spectra.time_ns);
    append(json, "first_sample", spectra.ranges[range].first_sample);
    append(json, "frames", spectra.frames);
    append(json, "lost_samples", range == 0 ? spectra.lost_samples : 0);
    append(json, "backend", spectra.backend);
    if (spectra.sweep) {
        append(json, "sweep", *spectra.sweep);
        append(json, "range", range);
        append(json, "ranges", spectra.ranges.size());
    }
    return json += '}';
}

std::string WireEncoder::header(const Status& status) const {
    return status_text(identity_, status, false);
}

std::string WireEncoder::header(const Event& event) const {
    return json_of(identity_, event).dump();
}

}  // namespace spectrad
