#include "formats/recordings/recording.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/units.h"
#include "formats/recordings/file_name.h"

namespace spectrad {
namespace {

template <class Value>
std::optional<Fact<Value>> from_user(const std::optional<Value>& value) {
    if (!value) return std::nullopt;
    return Fact<Value>{*value, "settings"};
}

}  // namespace

void Recording::settle(const RecordingOverrides& overrides, const Facts& header,
                       const NameFacts& name) {
    facts = {from_user(overrides.format), from_user(overrides.sample_rate_hz),
             from_user(overrides.center_hz), from_user(overrides.start_time_ns)};
    facts.fill_from(header);
    if (!facts.sample_rate_hz || !facts.center_hz)
        for (const auto& warning : name.warnings) warn(warning);
    auto named = name.facts;
    ambiguity.clear();
    if (!facts.center_hz && !name.loose_hz.empty()) {
        auto candidates = name.loose_hz;
        // As in "sweep-44100Hz.wav".
        if (facts.sample_rate_hz) std::erase(candidates, facts.sample_rate_hz->value);
        named.center_hz = center_among(
            candidates, facts.sample_rate_hz ? facts.sample_rate_hz : named.sample_rate_hz);
        if (!named.center_hz && !candidates.empty())
            ambiguity = fmt::format(
                "has {} in its name, and which is the centre cannot be told; set "
                "'center_frequency'",
                in_a_list(candidates, "Hz"));
    }
    facts.fill_from(named);

    if (overrides.format && header.format) {
        const auto& stated = header.format->value;
        // Two real channels may be read as one of I and Q, and the reverse.
        const auto numbers = channels * stated.numbers();
        if (numbers % overrides.format->numbers() == 0)
            channels = numbers / overrides.format->numbers();
        auto regrouped = stated;
        regrouped.real = overrides.format->real;
        if (regrouped != *overrides.format)
            warn(fmt::format("says that it holds {}, but is read as {}, as 'format' asks",
                             name_of(stated), name_of(*overrides.format)));
    }
    if (overrides.sample_rate_hz && header.sample_rate_hz &&
        *overrides.sample_rate_hz != header.sample_rate_hz->value)
        warn(fmt::format("says that its rate is {}, but 'sample_rate' overrides that with {}",
                         format_si(header.sample_rate_hz->value, "S/s"),
                         format_si(*overrides.sample_rate_hz, "S/s")));
    channels = overrides.channels.value_or(channels);
}

std::optional<double> Recording::duration_s() const {
    if (!facts.sample_rate_hz || !samples) return std::nullopt;
    double seconds = 0;
    auto at_usual_rate = samples->value;
    for (const auto& segment : segments) {
        if (!segment.sample_rate_hz) continue;
        const auto count = segment.bytes / record_bytes();
        seconds += static_cast<double>(count) / *segment.sample_rate_hz;
        at_usual_rate -= count;
    }
    return seconds + static_cast<double>(at_usual_rate) / facts.sample_rate_hz->value;
}

void Recording::use_wav_zero() {
    if (!facts.format) return;
    auto& type = facts.format->value;
    type.zero_at_128 = type.kind == NumberKind::unsigned_integer && type.number_bytes == 1;
}

void Recording::runs_from(std::uint64_t offset, std::optional<std::uint64_t> input_bytes) {
    segments.push_back(
        {.offset = offset, .center_hz = facts.center_hz ? facts.center_hz->value : 0});
    if (input_bytes && facts.format) count_samples(*input_bytes - offset, "file size");
}

void Recording::count_samples(std::uint64_t bytes, std::string_view origin) {
    if (!samples) samples = {0, std::string{origin}};
    samples->value += bytes / record_bytes();
    if (bytes % record_bytes() != 0) warn(partial_sample_warning);
}

bool Recording::warn(std::string_view warning) {
    if (std::find(warnings.begin(), warnings.end(), warning) != warnings.end()) return false;
    warnings.emplace_back(warning);
    return true;
}

}  // namespace spectrad
