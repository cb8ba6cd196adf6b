#include "dsp/resampler.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "core/window.h"

namespace spectrad::dsp {
namespace {

// Kaiser's rules for a stop band of 100 dB: the window's shape, and the filter's length times the
// width of its slope.
constexpr double kaiser_beta = 10.06, length_by_slope = 6.5;
/// Rows of taps for each period of the lower rate. A straight line between two errs by -110 dB.
constexpr double phases_per_period = 256;

/// The lower of the two rates, in cycles an input sample.
double lower_rate(double stride) { return std::min(1.0, 1 / stride); }

std::size_t filter_length(double stride, double span) {
    constexpr std::size_t step = 2 * lane_count;
    const double least = length_by_slope / (lower_rate(stride) - span) + 2;
    return static_cast<std::size_t>(std::ceil(least / step)) * step;
}

/// A windowed sinc, `at` samples from its centre, not yet scaled.
double low_pass(double at, double band, double half_length) {
    const double x = at / half_length, angle = std::numbers::pi * band * at;
    if (std::abs(x) >= 1) return 0;
    return bessel_i0(kaiser_beta * std::sqrt(1 - x * x)) * (at == 0 ? 1 : std::sin(angle) / angle);
}

}  // namespace

/// By continued fractions. Both terms stay under 2^32, so that their product fits.
Resampler::Fraction Resampler::nearest_fraction(double value) {
    double numerator = 1, denominator = 0, last_numerator = 0, last_denominator = 1;
    for (double rest = value; std::abs(numerator - value * denominator) > 1e-15 * numerator;) {
        const double whole = std::floor(rest);
        const double above = whole * numerator + last_numerator;
        const double below = whole * denominator + last_denominator;
        if (!(std::max(above, below) < 0x1p32)) break;
        last_numerator = std::exchange(numerator, above);
        last_denominator = std::exchange(denominator, below);
        rest = 1 / (rest - whole);
    }
    return {static_cast<std::uint64_t>(numerator), static_cast<std::uint64_t>(denominator)};
}

Resampler::Resampler(double stride, double span, double droop, std::size_t most_input,
                     const Kernels& kernels)
    : stride_{nearest_fraction(stride)},
      length_{filter_length(stride, span)},
      phases_{
          static_cast<std::size_t>(std::min(static_cast<double>(stride_.denominator),
                                            std::ceil(phases_per_period * lower_rate(stride))))},
      most_input_{most_input},
      dot_{kernels.dot},
      taps_((phases_ + 1) * length_),
      samples_(2 * (length_ + most_input)) {
    const double band = lower_rate(stride), half = static_cast<double>(reach()) - 1;
    const double scale = band / bessel_i0(kaiser_beta);
    std::vector<double> row(length_ + 2);
    for (std::size_t phase = 0; phase <= phases_; ++phase) {
        const double centre = half + 1 + static_cast<double>(phase) / static_cast<double>(phases_);
        for (std::size_t n = 0; n < row.size(); ++n)
            row[n] = scale * low_pass(static_cast<double>(n) - centre, band, half);
        // A second difference rises with the square of frequency, as the droop falls.
        for (std::size_t n = 0; n < length_; ++n)
            taps_[phase * length_ + n] =
                static_cast<float>(row[n + 1] + droop * (2 * row[n + 1] - row[n] - row[n + 2]));
    }
}

void Resampler::start(std::uint64_t position) noexcept {
    const auto [numerator, denominator] = stride_;
    // The first output at or after `earliest`, found within one period of the fraction.
    const std::uint64_t earliest = position + reach() - 1, into_period = earliest % numerator;
    const std::uint64_t output = (into_period * denominator + numerator - 1) / numerator;
    next_output_ = earliest / numerator * denominator + output;
    first_tap_ = static_cast<std::size_t>(output * numerator / denominator - into_period);
    part_ = output * numerator % denominator;
    held_ = 0;
}

std::size_t Resampler::take(std::size_t count, Complex* output) noexcept {
    const auto denominator = static_cast<std::uint32_t>(stride_.denominator);
    const auto whole_step = static_cast<std::uint32_t>(stride_.numerator) / denominator;
    const auto part_step = static_cast<std::uint32_t>(stride_.numerator) % denominator;
    // Exactly 1 for a simple ratio, whose every output has a row of its own.
    const double rows_per_part = static_cast<double>(phases_) / denominator;

    held_ += count;
    std::size_t written = 0;
    while (first_tap_ + length_ <= held_) {
        const double phase = static_cast<std::uint32_t>(part_) * rows_per_part;
        const auto row = static_cast<std::uint32_t>(phase);
        const auto beyond = static_cast<float>(phase - row);
        const float* taps = taps_.data() + row * length_;
        Complex sum = dot_(&samples_[first_tap_], taps, length_);
        if (beyond > 0)
            sum += beyond * (dot_(&samples_[first_tap_], taps + length_, length_) - sum);
        output[written++] = sum;

        first_tap_ += whole_step;
        part_ += part_step;
        if (part_ >= denominator) {
            part_ -= denominator;
            ++first_tap_;
        }
    }
    next_output_ += written;

    if (held_ + most_input_ > samples_.size()) {
        std::copy(samples_.data() + first_tap_, room(), samples_.data());
        held_ -= std::exchange(first_tap_, 0);
    }
    return written;
}

}  // namespace spectrad::dsp
