#include "formats/wire.h"

#include <fmt/format.h>

#include <bit>

#include "core/text.h"

namespace spectrad {
namespace {

static_assert(std::endian::native == std::endian::little,
              "payloads are sent as they lie in memory");

void append_value(std::string& json, std::string_view text) {
    json += '"';
    for (const char c : printable(text)) {
        if (c == '"' || c == '\\') json += '\\';
        json += c;
    }
    json += '"';
}

void append_value(std::string& json, const std::string& text) {
    append_value(json, std::string_view{text});
}

void append_value(std::string& json, std::integral auto number) {
    const fmt::format_int digits{number};
    json.append(digits.data(), digits.size());
}

/// Always with a point or an exponent, so that a typed reader sees one type.
void append_value(std::string& json, double number) {
    const auto digits = fmt::format("{}", number);
    json += digits;
    if (digits.find_first_of(".e") == std::string::npos) json += ".0";
}

void append_value(std::string& json, const Gain& gain) {
    if (gain.automatic)
        json += "\"auto\"";
    else
        append_value(json, gain.db);
}

template <class Value>
void append_value(std::string& json, const std::optional<Value>& value) {
    if (value)
        append_value(json, *value);
    else
        json += "null";
}

template <class Value>
void append(std::string& json, std::string_view key, const Value& value) {
    json.append(",\"").append(key).append("\":");
    append_value(json, value);
}

/// For our own words, which need no escaping.
void append_word(std::string& json, std::string_view key, std::string_view word) {
    json.append(",\"").append(key).append("\":\"").append(word) += '"';
}

void append_fields(std::string& json, const ChannelStatus& channel) {
    append(json, "name", channel.name);
    append(json, "power_db", channel.power_db);
    append(json, "occupancy", channel.occupancy);
}

void append_fields(std::string& json, const LogStatus& log) {
    append(json, "path", log.path);
    append(json, "records_written", log.records_written);
    append(json, "records_dropped", log.records_dropped);
    append(json, "problem", log.problem);
}

template <class Item>
void append_list(std::string& json, std::string_view key, const std::vector<Item>& items) {
    json.append(",\"").append(key).append("\":[");
    for (const auto& item : items) {
        if (&item != items.data()) json += ',';
        const auto opening = json.size();
        append_fields(json, item);
        json[opening] = '{';  // In place of the first field's comma.
        json += '}';
    }
    json += ']';
}

void append_fields(std::string& json, const DetectionStatus& detection) {
    append(json, "signals", detection.signals);
    append(json, "signals_open", detection.signals_open);
    append(json, "signals_dropped", detection.signals_dropped);
    append_word(json, "channel_unit", detection.power_unit);
    append_list(json, "channels", detection.channels);
}

}  // namespace

WireEncoder::WireEncoder(const Identity& identity)
    : status_topic_{fmt::format("status/{}/{}/", identity.pipeline, identity.node)},
      event_topic_{fmt::format("event/{}/{}/", identity.pipeline, identity.node)},
      opening_{R"({"version":1)"} {
    for (std::size_t i = 0; i < trace_names.size(); ++i)
        spectrum_topics_[i] = fmt::format("spectrum/{}/{}/{}/", identity.pipeline,
                                          trace_names[i].name, identity.node);
    append(opening_, "node", identity.node);
    append(opening_, "pipeline", identity.pipeline);
    append(opening_, "run", identity.run);
}

std::size_t WireEncoder::largest_message_bytes(std::uint32_t bins) {
    constexpr std::size_t topic_and_header = 1024;
    return topic_and_header + bins * sizeof(float);
}

std::string_view WireEncoder::header(const Spectrum& spectrum) {
    auto& json = spectrum_header_;
    const auto& axis = spectrum.axis;
    if (!usual_ || usual_->axis != axis || usual_->duration_s != spectrum.duration_s ||
        usual_->gain != spectrum.gain || usual_->tuning != spectrum.tuning) {
        json = opening_;
        append(json, "center_hz", axis.center_hz);
        append(json, "sample_rate_hz", axis.sample_rate_hz);
        append(json, "start_hz", axis.start_hz);
        append(json, "step_hz", axis.step_hz);
        append(json, "bins", axis.bins);
        append(json, "fft_size", axis.fft_size);
        append_word(json, "window", axis.window);
        append(json, "rbw_hz", axis.rbw_hz);
        append_word(json, "unit", axis.unit);
        append_word(json, "dtype", "<f4");
        append(json, "duration_s", spectrum.duration_s);
        append(json, "gain_db", spectrum.gain);
        append(json, "tuning", spectrum.tuning);
        usual_ = spectrum;
        usual_end_ = json.size();
    }
    json.resize(usual_end_);
    append_word(json, "trace", name_of(spectrum.trace));
    append(json, "sequence", spectrum.sequence);
    append(json, "time_ns", spectrum.time_ns);
    append(json, "first_sample", spectrum.first_sample);
    append(json, "frames", spectrum.frames);
    append(json, "lost_samples", spectrum.lost_samples);
    append_word(json, "backend", spectrum.backend);
    if (spectrum.swept) {
        append(json, "sweep", spectrum.swept->sweep);
        append(json, "range", spectrum.swept->range);
        append(json, "ranges", spectrum.swept->ranges);
    }
    return json += '}';
}

std::string WireEncoder::header(const Status& status) const {
    auto json = opening_;
    append(json, "time_ns", status.time_ns);
    append_word(json, "state", name_of(status.state));
    append(json, "reason", status.reason);
    append(json, "backend", status.backend);
    append(json, "device", status.device);
    append(json, "fallback_reason", status.fallback_reason);
    append(json, "position", status.position);
    append(json, "samples_in", status.samples_used + status.samples_discarded);
    append(json, "samples_used", status.samples_used);
    append(json, "samples_lost", status.samples_lost);
    append(json, "samples_discarded", status.samples_discarded);
    append(json, "spectra", status.spectra);
    append(json, "spectra_withheld", status.spectra_withheld);
    append(json, "load", status.load);
    append(json, "clipped_fraction", status.clipped_fraction);
    append(json, "gain_db", status.gain);
    append(json, "tuning", status.tuning);
    if (status.detection) append_fields(json, *status.detection);
    if (!status.logs.empty()) append_list(json, "logs", status.logs);
    return json + '}';
}

std::string WireEncoder::header(const Event& event) const {
    auto json = opening_;
    append(json, "time_ns", event.time_ns);
    append_word(json, "kind", event.kind);
    for (const auto& field : event.fields)
        std::visit([&](const auto& value) { append(json, field.name, value); }, field.value);
    return json + '}';
}

}  // namespace spectrad
