#include "analysis/sweep/hop_conditioner.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "sources/stored_sample.h"

namespace spectrad {
namespace {

/// The offset drifts, so slots count for less as they age.
constexpr double memory = 0.9;
/// It drifts slowly, so after a hop's first few slots only one in so many is measured.
constexpr std::uint64_t first_slots = 4, slots_per_measure = 8;

std::complex<double> turn(double cycles) { return std::polar(1.0, 2 * std::numbers::pi * cycles); }

template <class Stored>
void to_floats(const std::byte* __restrict raw, float* __restrict values, std::size_t samples,
               std::complex<float> offset, float scale) noexcept {
    const auto stored = [raw](std::size_t index) {
        Stored value;
        __builtin_memcpy(&value, raw + index * sizeof value, sizeof value);
        return static_cast<float>(value);
    };
    for (std::size_t n = 0; n < 2 * samples; n += 2) {
        values[n] = (stored(n) - offset.real()) * scale;
        values[n + 1] = (stored(n + 1) - offset.imag()) * scale;
    }
}

}  // namespace

void HopConditioner::begin_hop(double shift) noexcept {
    offset_ = {zero_level(raw_), zero_level(raw_)};
    weight_ = 0;
    slots_ = 0;
    shift_ = shift;
    if (shift == 0) return;
    for (std::size_t n = 0; n < block; ++n) {
        const std::complex<float> phasor{turn(shift * static_cast<double>(n))};
        turns_[2 * n] = phasor.real();
        turns_[2 * n + 1] = phasor.imag();
    }
}

void HopConditioner::condition(const std::byte* raw, std::size_t samples,
                               std::byte* slot) noexcept {
    if (samples == 0) return;
    const bool measures = slots_ < first_slots || slots_ % slots_per_measure == 0;
    ++slots_;
    with_stored_type(raw_, [&]<class Stored>(Stored) {
        if (remove_dc_ && measures) measure_offset<Stored>(raw, samples);
        convert<Stored>(raw, samples, reinterpret_cast<float*>(slot));
    });
}

/// The mean is tapered. A plain one is pulled by any strong signal, and would leave a false spike.
template <class Stored>
void HopConditioner::measure_offset(const std::byte* slot, std::size_t samples) noexcept {
    const auto zero = static_cast<float>(zero_level(raw_));
    const float step = 1 / static_cast<float>(samples);
    std::complex<double> sum;
    double weight = 0;
    for (std::size_t first = 0; first < samples; first += block) {
        const auto count = static_cast<int>(std::min(block, samples - first));
        std::array<Stored, 2 * block> raw;
        std::memcpy(raw.data(), slot + first * 2 * sizeof(Stored), sizeof(Stored) * 2 * count);
        const float start = (static_cast<float>(first) + 0.5F) * step;
        float real = 0, imag = 0, weights = 0;
        for (int n = 0; n < count; ++n) {
            const float along = start + static_cast<float>(n) * step, taper = along - along * along;
            const float share = taper * taper * taper;
            real += share * (static_cast<float>(raw[2 * n]) - zero);
            imag += share * (static_cast<float>(raw[2 * n + 1]) - zero);
            weights += share;
        }
        sum += std::complex<double>{real, imag};
        weight += weights;
    }
    weight_ = memory * weight_ + weight;
    offset_ += (sum / weight + std::complex<double>{zero, zero} - offset_) * (weight / weight_);
}

template <class Stored>
void HopConditioner::convert(const std::byte* raw, std::size_t samples,
                             float* values) const noexcept {
    const auto scale = static_cast<float>(1 / full_scale(raw_));
    const std::complex<float> offset{offset_};
    if (shift_ == 0) return to_floats<Stored>(raw, values, samples, offset, scale);
    for (std::size_t first = 0; first < samples; first += block) {
        const std::size_t count = std::min(block, samples - first);
        std::array<float, 2 * block> unshifted;
        to_floats<Stored>(raw + first * 2 * sizeof(Stored), unshifted.data(), count, offset, scale);
        shift(std::span{unshifted}.first(2 * count), first, values + 2 * first);
    }
}

/// No frame spans two slots, so the phase can start afresh in each.
void HopConditioner::shift(std::span<const float> values, std::size_t first_sample,
                           float* shifted) const noexcept {
    const std::complex<float> start{turn(shift_ * static_cast<double>(first_sample))};
    for (std::size_t n = 0; n < values.size(); n += 2) {
        const float cosine = turns_[n] * start.real() - turns_[n + 1] * start.imag();
        const float sine = turns_[n] * start.imag() + turns_[n + 1] * start.real();
        const float real = values[n], imag = values[n + 1];
        shifted[n] = real * cosine - imag * sine;
        shifted[n + 1] = real * sine + imag * cosine;
    }
}

}  // namespace spectrad
