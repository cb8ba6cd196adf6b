#include "analysis/zoom_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/units.h"

namespace spectrad {

StreamInfo analysed_stream(const PipelineSettings& settings, const StreamInfo& whole) {
    return settings.zoom ? zoomed_stream(settings, whole, settings.zoom->center_hz) : whole;
}

StreamInfo zoomed_stream(const PipelineSettings& settings, const StreamInfo& whole,
                         double center_hz) {
    auto stream = whole;
    stream.whole = {whole.center_hz, whole.sample_rate_hz, whole.real};
    stream.format = SampleFormat::cf32;
    stream.real = false;
    stream.center_hz = settings.conditioning.radio_hz(center_hz);
    // As in FFT analysers: 2,048 points give 1,600 steps over the span, so round spans give round
    // steps, and the filter has room to fall.
    stream.sample_rate_hz = std::min(settings.zoom.value().span_hz * 32 / 25, whole.sample_rate_hz);
    stream.bandwidth_hz.reset();
    if (whole.samples && *whole.samples < UINT64_MAX / 2)
        stream.samples = static_cast<std::uint64_t>(static_cast<double>(*whole.samples) *
                                                    stream.sample_rate_hz / whole.sample_rate_hz);
    return stream;
}

std::string analysed_name(const PipelineSettings& settings, const std::string& source_name) {
    return (settings.zoom ? "the zoom of " : "") + source_name;
}

std::optional<std::string> zoom_problem(const PipelineSettings& settings, const StreamInfo& whole,
                                        double center_hz) {
    const double half_hz = whole.sample_rate_hz / 2, side_hz = settings.zoom.value().span_hz / 2;
    const auto [low_hz, high_hz] =
        std::minmax({settings.conditioning.antenna_hz(whole.center_hz - (whole.real ? 0 : half_hz)),
                     settings.conditioning.antenna_hz(whole.center_hz + half_hz)});
    constexpr double rounding_hz = 1e-3;
    if (std::min(center_hz - low_hz, high_hz - center_hz) >= side_hz - rounding_hz)
        return std::nullopt;
    const auto hz = [](double value) { return format_si(value, "Hz"); };
    return fmt::format("the zoom, {} around {}, reaches outside the source's band, {} to {}",
                       hz(2 * side_hz), hz(center_hz), hz(low_hz), hz(high_hz));
}

std::uint32_t zoom_side_bins(const ZoomSettings& zoom, double rate_hz, std::uint32_t fft_size) {
    const double bins = std::ceil(zoom.span_hz / 2 * fft_size / rate_hz - 1e-6);
    const std::uint32_t most = (fft_size - 1) / 2;
    return static_cast<std::uint32_t>(std::min<double>(bins, most));
}

}  // namespace spectrad
