#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "dsp/down_converter_mixer.h"
#include "dsp/resampler.h"

namespace spectrad::dsp {

/// The most of the lower of its two rates that a change of rate can keep flat and clean.
inline constexpr double widest_span_share = 0.9;

/// What becomes of Q before the shift: negated, it mirrors the band; ignored, the input is real.
enum class Quadrature { kept, negated, ignored };

struct DownConversion {
    SampleFormat format = SampleFormat::cf32;
    double input_rate_hz = 0;
    double output_rate_hz = 0;  ///< Any rate, met exactly.
    /// Flat within 0.05 dB, and nothing folds into it above -90 dB. Work grows as it nears the
    /// output's rate: 0.8 of that is a fair choice. Between equal rates nothing is filtered.
    double span_hz = 0;
    Quadrature quadrature = Quadrature::kept;
    double gain = 1;  ///< Of amplitude. At 1, the format's full scale comes out as 1.
};

/// Moves a frequency to 0 Hz and changes the rate.
///
/// Both streams are numbered from one origin, and there is no delay: output n is the signal at
/// input position n * input_rate_hz / output_rate_hz, times exp(-2 pi i shift_hz t), with t counted
/// from position 0. So an output depends neither on where a run began nor on the reads' lengths.
/// Only outputs whose filters saw nothing but real input are given, since the edge of a run would
/// spread strong signals over the span. Nothing allocates after construction.
class DownConverter {
public:
    /// Throws std::invalid_argument for a span that the rates cannot hold. It begins as after
    /// start(0, 0).
    explicit DownConverter(const DownConversion& conversion,
                           const Kernels& kernels = best_kernels());

    /// Forgets all input. The next sample is number `position`, and what lies `shift_hz` above the
    /// input's centre comes out at 0 Hz.
    void start(std::uint64_t position, double shift_hz) noexcept;

    /// Takes all of `input`, whole samples at any alignment. `output` must have room for
    /// most_output() of them. Returns how many it wrote.
    std::size_t convert(std::span<const std::byte> input, std::span<Complex> output) noexcept;

    /// The number of the next sample that convert() writes.
    std::uint64_t next_output() const noexcept;

    std::size_t most_output(std::size_t input_samples) const noexcept;

    /// An output is sure to be given if the run holds this many input samples on each side of it.
    std::uint64_t reach() const noexcept { return reach_; }

private:
    double outputs_per_input_;
    bool mirrored_;
    Mixer mixer_;
    std::vector<Resampler> stages_;
    std::uint64_t reach_ = 0;
};

}  // namespace spectrad::dsp
