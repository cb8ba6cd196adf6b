#pragma once

#include <array>
#include <cmath>
#include <complex>
#include <cstdint>
#include <span>

namespace spectrad::dsp {

/// Takes a steady tone of known frequency out of a stream, as a radio's DC offset is once shifted.
///
/// It starts wide and narrows, so that the tone is gone from the first sample on. A wild sample
/// spoils only its neighbours: all that was learnt around it is taken back.
class Notch {
public:
    /// In the end it follows the tone with a time constant of `memory` samples.
    Notch(double cycles_per_sample, double memory);

    void apply(std::span<std::complex<float>> samples) noexcept;

private:
    void end_block() noexcept;

    std::complex<double> turn_, tone_;
    /// Means of the tone, without its ripple: in this block, the last, and the one before. All are
    /// turned to the present.
    std::array<std::complex<double>, 3> means_{};
    double sane_ = HUGE_VAL, block_distance_ = 0;
    std::uint32_t resting_ = 0;  ///< Samples until it learns at its full rate again.
    double least_share_;
    double taken_ = 0;  ///< Samples since the start.
    double block_size_ = 0;
    std::uint32_t block_samples_ = 0;
};

}  // namespace spectrad::dsp
