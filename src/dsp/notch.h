#pragma once

#include <complex>
#include <cstdint>
#include <span>

namespace spectrad::dsp {

/// Takes a steady tone of known frequency out of a stream, as a radio's DC offset is once shifted.
///
/// It starts wide and narrows, so that the tone is gone from the first sample on. A wild sample
/// makes it start again, and so spoils only its neighbours.
class Notch {
public:
    /// In the end it follows the tone with a time constant of `memory` samples.
    Notch(double cycles_per_sample, double memory);

    void apply(std::span<std::complex<float>> samples) noexcept;

private:
    std::complex<double> turn_, tone_;
    double least_share_;
    double taken_ = 0;  ///< Samples since the start.
    double block_size_ = 0;
    std::uint32_t block_samples_ = 0;
};

}  // namespace spectrad::dsp
