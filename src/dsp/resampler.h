#pragma once

#include <cstdint>
#include <vector>

#include "dsp/down_converter_kernels.h"

namespace spectrad::dsp {

/// A low-pass filter that is read every `stride` input samples, which need not be a whole number.
/// Output n is centred on input n * stride.
class Resampler {
public:
    /// `span`, in cycles an input sample, stays flat and free of aliases and images. `droop` is an
    /// earlier stage's, to be undone. A take() brings at most `most_input` samples.
    Resampler(double stride, double span, double droop, std::size_t most_input,
              const Kernels& kernels);

    /// Forgets all input. The next is number `position`.
    void start(std::uint64_t position) noexcept;
    /// Where the next input is to be written.
    Complex* room() noexcept { return samples_.data() + held_; }
    /// Takes the `count` samples that were written there. Returns how many outputs it wrote.
    std::size_t take(std::size_t count, Complex* output) noexcept;

    std::uint64_t next_output() const noexcept { return next_output_; }
    /// The input samples that an output needs on each side.
    std::size_t reach() const noexcept { return length_ / 2; }

private:
    /// Positions are counted in whole parts of a sample, so that they never drift.
    struct Fraction {
        std::uint64_t numerator, denominator;
    };
    static Fraction nearest_fraction(double value);

    Fraction stride_;
    std::size_t length_, phases_, most_input_;
    decltype(Kernels::dot) dot_;
    std::vector<float> taps_;  ///< A row for each phase, and one for a whole sample later.
    std::vector<Complex> samples_;

    std::size_t held_ = 0;
    std::size_t first_tap_ = 0;  ///< Where in `samples_` the next output's filter begins.
    std::uint64_t part_ = 0;     ///< How far past a sample that output lies.
    std::uint64_t next_output_ = 0;
};

}  // namespace spectrad::dsp
