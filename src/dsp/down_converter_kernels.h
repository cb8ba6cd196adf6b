#pragma once

#include <array>
#include <complex>
#include <cstddef>

#include "core/sample_format.h"

// The down-converter's inner loops. Lengths are whole vectors, and nothing need be aligned.
namespace spectrad::dsp {

using Complex = std::complex<float>;

inline constexpr std::size_t lane_count = 4;
/// How many outputs of a decimating mixer each input sample has a part in.
inline constexpr std::size_t spline_pieces = 4;

/// What the mixer multiplies consecutive samples of a block by.
struct MixerRow {
    using Lanes = std::array<float, lane_count>;
    Lanes cos, sin;  ///< The oscillator, from phase 0 at the block's start.
    std::array<Lanes, spline_pieces> weights;
};

struct MixerTable {
    const MixerRow* rows;
    std::size_t row_count;
    float q_factor;  ///< 1, -1 or 0.
};

/// Both take one block of samples, which they read in the format's own units, and turn their
/// results by `turn`.
struct MixerKernels {
    /// Writes every sample.
    void (*mix)(const std::byte* block, const MixerTable& table, Complex turn, Complex* mixed);
    /// Adds the block's part to four consecutive outputs.
    void (*fold)(const std::byte* block, const MixerTable& table, Complex turn, Complex* sums);
};

struct Kernels {
    MixerKernels (*mixer)(SampleFormat format);
    /// `count` is a multiple of two vectors.
    Complex (*dot)(const Complex* samples, const float* taps, std::size_t count);
};

/// For any processor.
const Kernels& plain_kernels();
/// NEON where the build has it.
const Kernels& best_kernels();

}  // namespace spectrad::dsp
