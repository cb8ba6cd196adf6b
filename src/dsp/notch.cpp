#include "dsp/notch.h"

#include <algorithm>
#include <numbers>

namespace spectrad::dsp {
namespace {

/// Sample n weighs as n^3. With equal weights, the abrupt start would let every other signal leak
/// into the estimate, and stay there for as long as its memory.
constexpr double taper = 4;
constexpr std::uint32_t checked_block = 64;

double size_of(std::complex<double> x) { return std::abs(x.real()) + std::abs(x.imag()); }

}  // namespace

Notch::Notch(double cycles_per_sample, double memory)
    : turn_{std::polar(1.0, 2 * std::numbers::pi * cycles_per_sample)}, least_share_{1 / memory} {}

void Notch::apply(std::span<std::complex<float>> samples) noexcept {
    for (auto& stored : samples) {
        const std::complex<double> sample{stored};
        tone_ = taken_ == 0 ? sample : tone_ * turn_;
        const auto step = std::max(taper / (taper + taken_++), least_share_) * (sample - tone_);
        // Only halfway through the step do other frequencies keep their level.
        stored = std::complex<float>{sample - tone_ - step / 2.0};
        tone_ += step;

        block_size_ += size_of(sample);
        if (++block_samples_ < checked_block) continue;
        // A tone cannot be much larger than the samples that hold it.
        if (!(size_of(tone_) * checked_block <= 2 * block_size_)) taken_ = 0;
        block_size_ = block_samples_ = 0;
    }
}

}  // namespace spectrad::dsp
