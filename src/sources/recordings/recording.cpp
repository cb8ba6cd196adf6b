#include "sources/recordings/recording.h"

#include <fmt/core.h>

#include <algorithm>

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
    // As in "sweep-44100Hz.wav".
    if (name.loose_center && named.center_hz && header.sample_rate_hz &&
        named.center_hz->value == header.sample_rate_hz->value)
        named.center_hz.reset();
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
    channels = overrides.channels.value_or(channels);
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
