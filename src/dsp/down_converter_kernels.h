#pragma once

#include <complex>
#include <cstddef>
#include <span>

#include "core/sample_format.h"

// The down-converter's inner loops. Lengths are whole vectors, and nothing need be aligned.
namespace spectrad::dsp {

using Complex = std::complex<float>;

inline constexpr std::size_t lane_count = 4;
/// How many outputs of a decimating mixer each input sample has a part in.
inline constexpr std::size_t spline_pieces = 4;

/// What the mixer multiplies a block by: a row of vectors for each `lane_count` samples. It holds
/// the oscillator's cosine and sine, from phase 0 at the block's start, and then the weights.
using MixerTable = std::span<const float>;
inline constexpr std::size_t mixer_row = (2 + spline_pieces) * lane_count;

/// Both take one block of samples, which they read in the format's own units, and turn their
/// results by `turn`.
struct MixerKernels {
    /// Writes every sample.
    void (*mix)(const std::byte* block, MixerTable table, Complex turn, Complex* mixed);
    /// Adds the block's part to four consecutive outputs.
    void (*fold)(const std::byte* block, MixerTable table, Complex turn, Complex* sums);
};

struct Kernels {
    /// `real` ones ignore Q.
    MixerKernels (*mixer)(SampleFormat format, bool real);
    /// `count` is a multiple of two vectors.
    Complex (*dot)(const Complex* samples, const float* taps, std::size_t count);
};

/// For any processor.
const Kernels& plain_kernels();
/// NEON where the build has it.
const Kernels& best_kernels();

}  // namespace spectrad::dsp
