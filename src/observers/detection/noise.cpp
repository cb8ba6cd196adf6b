#include "observers/detection/noise.h"

#include <algorithm>
#include <cmath>

namespace spectrad::detection {
namespace {

constexpr double db_per_neper = 4.342944819;

/// The mean of `count` independent frames has a gamma distribution.
Noise noise_of_mean(double count) {
    constexpr double one_in_a_billion = 6;  // Standard deviations.
    // The cube root is close to normal, as Wilson and Hilferty found.
    const double root = 1 - 1 / (9 * count) + one_in_a_billion / (3 * std::sqrt(count));
    return {.bias = static_cast<float>(db_per_neper * (0.5 + 1 / (12 * count)) / count),
            .spread = static_cast<float>(db_per_neper * std::sqrt((1 + 0.6 / count) / count)),
            .reach = static_cast<float>(30 * std::log10(root))};
}

/// The greatest of them has about a Gumbel distribution, whose upper tail is the longer.
Noise noise_of_max(double count) {
    constexpr double log_of_a_billion = 20.7, deviation = 1.28;
    const double mean = std::log(count) + 0.577 + 0.423 / count;
    auto noise = noise_of_mean(std::max(1.0, std::pow(mean / deviation, 2)));
    noise.reach = static_cast<float>(10 * std::log10((std::log(count) + log_of_a_billion) / mean));
    return noise;
}

}  // namespace

Noise noise_of(const Spectra& spectra, Trace trace) {
    const auto& axis = spectra.ranges.front().axis;
    const double overlap = 1 - static_cast<double>(spectra.frame_step) / axis.fft_size;
    const double noise_bins = axis.rbw_hz / axis.step_hz;
    // Frames that overlap share samples; the narrower the window, the less that matters.
    const double worth = std::min(1.0, 1.25 * (1 - overlap) * noise_bins);
    const double count = 1 + (static_cast<double>(spectra.frames) - 1) * worth;
    // The least of any number of frames is spread like a single one.
    auto noise = trace == Trace::mean  ? noise_of_mean(count)
                 : trace == Trace::max ? noise_of_max(count)
                                       : noise_of_mean(1);
    noise.alike_bins = static_cast<float>(std::max(1.0, 1.25 * noise_bins));
    return noise;
}

}  // namespace spectrad::detection
