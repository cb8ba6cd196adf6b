#include "dsp/notch.h"

#include <algorithm>
#include <numbers>

namespace spectrad::dsp {
namespace {

/// Sample n weighs as n^3. With equal weights, the abrupt start would let every other signal leak
/// into the estimate, and stay there for as long as its memory.
constexpr double taper = 4;
constexpr std::uint32_t checked_block = 64;
/// How many times the usual distance from the tone is still sane.
constexpr double notch_leeway = 8;

double size_of(std::complex<double> x) { return std::abs(x.real()) + std::abs(x.imag()); }

}  // namespace

Notch::Notch(double cycles_per_sample, double memory)
    : turn_{std::polar(1.0, 2 * std::numbers::pi * cycles_per_sample)}, least_share_{1 / memory} {}

void Notch::apply(std::span<std::complex<float>> samples) noexcept {
    for (auto& stored : samples) {
        const std::complex<double> sample{stored};
        tone_ = taken_ == 0 ? sample : tone_ * turn_;
        for (auto& mean : means_) mean *= turn_;
        // A filter has spread a wild sample over some before it and after it.
        const double distance = size_of(sample - tone_);
        if (!(distance <= sane_) && taken_ > 3 * checked_block) {
            tone_ = means_[1] = means_[2];
            means_[0] = tone_ * (static_cast<double>(block_samples_) / checked_block);
            resting_ = 2 * checked_block;
        }
        // An abrupt start would let other signals in, here too.
        const double eased = 1 - static_cast<double>(resting_) / checked_block;
        resting_ -= resting_ > 0;
        std::complex<double> step;
        if (eased > 0)
            step = eased * std::max(taper / (taper + taken_++), least_share_) * (sample - tone_);
        // Only halfway through the step do other frequencies keep their level.
        stored = std::complex<float>{sample - tone_ - step / 2.0};
        tone_ += step;
        means_[0] += tone_ / double{checked_block};

        block_size_ += size_of(sample);
        block_distance_ += distance;
        if (++block_samples_ == checked_block) end_block();
    }
}

void Notch::end_block() noexcept {
    // A tone cannot be much larger than the samples that hold it.
    if (resting_ == 0 && !(size_of(tone_) * checked_block <= 2 * block_size_)) taken_ = 0;
    if (std::isfinite(block_distance_)) sane_ = notch_leeway * block_distance_ / checked_block;
    means_ = {0, means_[0], means_[1]};
    block_size_ = block_distance_ = block_samples_ = 0;
}

}  // namespace spectrad::dsp
