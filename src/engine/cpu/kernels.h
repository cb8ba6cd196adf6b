#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

// What generator/ writes. The unit of data is a pair: a vector of real parts, then a vector of
// imaginary parts. Every address is aligned to a vector, except those of raw samples.
namespace spectrad::cpu {

/// One call of a kernel: `blocks` times `count` butterflies. The assembly knows this layout.
struct Pass {
    const float* table;
    std::int32_t count;
    std::int32_t blocks;
    std::int32_t in_stride;  ///< Bytes from one leg of a butterfly to the next.
    std::int32_t out_stride;
    std::int32_t skip;  ///< Bytes that the input moves on by, after each block.
};
#if defined(__x86_64__)
static_assert(offsetof(Pass, count) == 8 && offsetof(Pass, skip) == 24);
#elif defined(__arm__)
static_assert(offsetof(Pass, count) == 4 && offsetof(Pass, skip) == 20);
#endif

/// The call of a first pass that takes a constant off every sample.
struct OffsetPass {
    Pass pass;
    alignas(64) std::array<float, 32> pair;  ///< In the kernel set's sample units.
};
static_assert(offsetof(OffsetPass, pair) == 64);

using KernelFunction = void(const Pass* pass, const std::byte* in, std::byte* out);

enum class Role {
    // Convert and window. The table has a vector of weights per weighted leg and butterfly.
    // In the order of SampleFormat.
    first_cu8,
    first_cs8,
    first_cs16,
    first_cf32,
    // In place. The table has a cosine and a sine per weighted leg and block, and each block's
    // part is padded to four floats.
    middle,
    middle_adjacent,    ///< `count` blocks of one butterfly each.
    middle_untwiddled,  ///< For the block whose twiddles are all 1.
    // Transform `count` groups of rows, with a row in each lane. The table has a pair per weighted
    // leg and group. Two bins at a time go out, as two vectors for each plane. A kernel with a
    // WholeRow takes `count` single rows instead, and that describes its table and its output.
    last_sum,
    last_sum_max,
    last_sum_max_min,
    last_spectrum,  ///< The planes are the real and imaginary parts.
};

/// What a last pass needs that takes one row at a time, with neighbouring columns in the lanes.
struct WholeRow {
    /// The root of unity to the power `multiple` times k, where the row's `bin` is the frame's k.
    struct Twiddle {
        std::uint16_t cosine_at, sine_at, bin, multiple;
    };
    struct Output {
        std::uint32_t bin;
        double squared_gain;
    };

    std::uint32_t table_floats;
    std::span<const Twiddle> twiddles;
    std::span<const Output> outputs;  ///< In the order in which they are stored.
};

inline constexpr std::size_t most_legs = 16;

struct Kernel {
    Role role;
    std::uint32_t radix;
    std::uint32_t cost;  ///< Of one butterfly, for comparing the kernels of one set.
    KernelFunction* run;
    KernelFunction* run_less_offset;  ///< First passes only. Its Pass begins an OffsetPass.
    std::uint32_t weighted_count;
    std::array<std::uint8_t, most_legs> weighted;  ///< The legs, in their table's order.
    std::array<std::uint8_t, most_legs> bins;      ///< Which bin each output is.
    /// Each output lacks a real or imaginary factor. These are their squares.
    std::array<double, most_legs> squared_gains;
    const WholeRow* whole_row;  ///< If there is one, it stands in for the four above.
};

/// For each SampleFormat, the float that a step of 1 in the stored value becomes.
using SampleUnits = std::array<double, 4>;

struct KernelSet {
    std::string_view name;
    std::uint32_t lanes;
    SampleUnits sample_units;
    std::span<const Kernel> kernels;
    /// Whether a twiddle is three shears, with the tangent of half its angle in the cosine's place.
    /// `weighted` then has distances from the middle leg, and each output lacks a phase as well.
    bool shears;
};

// Only plain_kernels and the target processor's own sets are defined.
extern const KernelSet plain_kernels, avx2_kernels, avx512_kernels, neon_kernels;

}  // namespace spectrad::cpu
