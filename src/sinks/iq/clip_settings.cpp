#include "sinks/iq/clip_settings.h"

#include <algorithm>

#include "sinks/iq/clip_renderer.h"

namespace spectrad::iq {
namespace {

double stream_bytes_per_second(const SampleStream& stream) {
    return stream.sample_rate_hz * static_cast<double>(bytes_per_sample(stream.format));
}

}  // namespace

SampleType ClipSettings::type_for(const SampleStream& stream) const {
    auto type = parse_sample_type(name_of(format_for(stream)));
    type.real = stream.real && !sample_rate_hz;
    return type;
}

double ClipSettings::bytes_per_second(const SampleStream& stream) const {
    return sample_rate_hz.value_or(stream.sample_rate_hz) *
           static_cast<double>(type_for(stream).bytes());
}

ClipSizes::ClipSizes(const ClipSettings& settings, const RunOutline& run) {
    constexpr double usual_buffer_s = 5, most_usual_bytes = 128 << 20;
    const auto& stream = run.samples;
    buffer_s = settings.buffer_s.value_or(
        std::min(usual_buffer_s, most_usual_bytes / stream_bytes_per_second(stream)));

    // The rest is for the metadata.
    const double data_bytes = 0.9 * static_cast<double>(settings.most_bytes) - 16'384;
    longest_s = std::min(buffer_s, data_bytes / settings.bytes_per_second(stream));

    if (settings.sample_rate_hz)
        reach_s = static_cast<double>(converter_for(stream, *settings.sample_rate_hz).reach()) /
                  stream.sample_rate_hz;
    if (settings.trigger == Trigger::manual) return;
    signal_delay_s = run.signal_delay_s.value_or(0);
    // A source that is not live refills a slot before that slot's spectra are out.
    unanalysed_samples = run.samples_in_flight * (run.live ? 1 : 2);
}

std::uint64_t ClipSizes::memory_bytes(const SampleStream& stream) const {
    const double seconds = longest_s + 2 * reach_s + signal_delay_s + writing_s;
    const auto samples =
        static_cast<std::uint64_t>(std::min(seconds * stream.sample_rate_hz, 1e18));
    return (samples + unanalysed_samples) * bytes_per_sample(stream.format) +
           largest_sample_block_bytes;
}

}  // namespace spectrad::iq
