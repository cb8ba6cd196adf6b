#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "dsp/down_converter_kernels.h"

namespace spectrad::dsp {

/// The down-converter's first stage, which converts, mixes and decimates in one pass.
///
/// It works in blocks that begin at multiples of their length. Its filter is a cubic B-spline four
/// blocks long, whose fourfold zeros lie just where the bands that fold onto 0 Hz do: half the taps
/// that a low-pass filter would need. For a band too wide for that, it only converts and mixes.
class Mixer {
public:
    /// What one take() can write.
    static constexpr std::size_t most_output = 512;

    /// Nothing folds into `band_hz` around 0 Hz.
    Mixer(SampleFormat format, double rate_hz, double band_hz, bool real, double gain,
          const Kernels& kernels);

    void start(std::uint64_t position, double shift_hz) noexcept;
    /// Takes some of `input` off its front. Returns how many samples it wrote.
    std::size_t take(std::span<const std::byte>& input, Complex* output) noexcept;
    /// Output n is centred on input n * decimation().
    std::uint64_t next_output() const noexcept;

    unsigned decimation() const noexcept { return decimates_ ? block_ : 1; }
    /// At f cycles an output sample its gain is about 1 - droop() * (2 pi f)^2.
    double droop() const noexcept { return decimates_ ? spline_pieces / 24.0 : 0; }
    std::size_t block() const noexcept { return block_; }
    std::size_t reach() const noexcept { return decimates_ ? 3 * block() : block(); }
    std::size_t sample_bytes() const noexcept { return sample_bytes_; }

private:
    /// The oscillator is the product of three phasors: a round's, a block's and a sample's. Each
    /// comes from a position, so that no error gathers.
    static constexpr std::size_t blocks_in_round = 64;

    std::complex<double> phasor_at(std::uint64_t position) const noexcept;
    float& entry(std::size_t sample, std::size_t column) noexcept;
    Complex next_turn() noexcept;
    std::size_t run(const std::byte* blocks, std::size_t count, Complex* output) noexcept;

    double rate_hz_, scale_;
    std::size_t sample_bytes_;
    MixerKernels kernels_;
    bool decimates_;
    unsigned block_;
    std::vector<float> table_;
    std::array<Complex, blocks_in_round> block_turns_{};
    std::vector<std::byte> part_block_;
    std::vector<Complex> sums_;

    std::uint64_t phase_step_ = 0;  ///< In 2^-64 of a turn, so that phase wraps as integers do.
    std::uint64_t next_block_ = 0;
    Complex round_turn_;
    std::size_t bytes_to_skip_ = 0, part_bytes_ = 0;
    std::size_t unsettled_ = 0;  ///< Outputs still to come that lack a block from before the start.
};

}  // namespace spectrad::dsp
