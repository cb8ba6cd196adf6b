#pragma once

#include <cstdint>
#include <vector>

#include "engine/gpu/limits.h"
#include "engine/job.h"

namespace spectrad::gpu {

enum class Family {
    midgard,  ///< Few vector registers: small radices on pairs of points, totals in memory.
    desktop,  ///< Many scalar registers: radix 16, totals in registers.
};

/// The kind of kernels to use, and the limits that they must keep.
struct Variant {
    Family family = Family::midgard;
    std::uint32_t group = 64;              ///< The most work-items in a group. A power of two.
    std::uint32_t tile_points = 4096;      ///< The most points in a group's local memory. Likewise.
    std::uint32_t uniform_bytes = 32'768;  ///< Of tables that GLSL may read as a uniform block.
};

inline constexpr std::uint64_t bytes_per_point = 8;
inline constexpr std::uint32_t fewest_tile_points = 512;

/// The first variant to try. Throws if the device is too small for any.
Variant best_variant(const Limits& device);

/// One radix step over a tile. Each kind has a file in kernels/.
struct Pass {
    enum class Kind { even, odd, pairs, tail };
    Kind kind;
    std::uint32_t radix;
    std::uint32_t stride;  ///< Points of the tile between a butterfly's legs.
    std::uint32_t trips;   ///< Times that a work-item goes round the pass's loop.

    /// Which of the butterfly's outputs ends in that leg.
    std::uint32_t output_in(std::uint32_t leg) const;
    bool on_pairs() const { return kind == Kind::pairs || kind == Kind::tail; }
};

/// One kernel. It transforms columns of `rows` points that lie `row_step` apart in the frame.
struct Stage {
    enum class Source { windowed, chirped, points };
    enum class Sink { twiddled, filtered, power };
    Source source = Source::points;
    Sink sink = Sink::twiddled;

    std::uint32_t rows = 1;
    std::uint32_t row_step = 1;
    std::uint32_t columns = 1;  ///< Neighbouring columns in one tile.
    std::uint32_t items = 1;    ///< Work-items that share a tile.
    std::uint32_t lanes = 1;    ///< Tiles in one group.
    bool padded = false;
    std::vector<Pass> passes;

    std::uint32_t tile() const { return rows * columns; }
    std::uint32_t group() const { return items * lanes; }
    /// The local memory of one tile, in float4.
    std::uint32_t work_pairs() const;
    /// Whether no pass works on single points.
    bool only_pairs() const;
};

/// An in-place transform by decimation in frequency, or two of them for Bluestein's algorithm.
struct Plan {
    Family family;
    std::uint32_t length;  ///< Points transformed: the job's size, or Bluestein's padded one.
    std::uint32_t uniform_bytes;
    std::vector<Stage> stages;
};

Plan make_plan(std::uint32_t size, const Variant& variant);

/// The frequency bin that ends at each position of the transform's output.
std::vector<std::uint32_t> bins_by_position(const Plan& plan);

/// The same for one column of one stage.
std::vector<std::uint32_t> bins_by_row(const Stage& stage);

/// The bin whose power the last stage puts at each place of a row's trace.
std::vector<std::uint32_t> bins_by_place(const Plan& plan);

template <class Number>
constexpr Number divide_up(Number total, Number part) {
    return (total + part - 1) / part;
}

inline std::uint32_t trace_count(const Job& job) { return 1U + job.with_max + job.with_min; }

}  // namespace spectrad::gpu
