#pragma once

#include <vector>

#include "core/sample_format.h"
#include "engine/cpu/kernels.h"

namespace spectrad::cpu {

/// How a transform of a fast size is cut into passes, and the memory that follows from that.
///
/// The frame is a matrix of `rows` rows, each padded to whole vectors. The first and the middle
/// passes work down the columns, with neighbouring columns in the lanes. The last works along the
/// rows: with neighbouring rows in the lanes if they are short, else one whole row at a time.
struct Shape {
    const KernelSet* set;
    std::uint32_t size;
    const Kernel* first;
    std::vector<std::uint32_t> middle_radices;
    const Kernel* last;
    /// So many rows fit in the L1 cache, and go through all their remaining passes together.
    std::uint32_t chunk_rows;

    std::uint32_t lanes() const { return set->lanes; }
    std::uint32_t rows() const { return size / last->radix; }
    std::uint32_t row_pairs() const { return (last->radix + lanes() - 1) / lanes(); }
    std::uint32_t row_floats() const { return row_pairs() * 2 * lanes(); }
    /// The rows that the last pass takes at a time.
    std::uint32_t group_rows() const { return last->whole_row ? 1 : lanes(); }
    std::uint32_t chunk_groups() const { return (chunk_rows + group_rows() - 1) / group_rows(); }
    /// From one of the blocks that the first pass writes to the next.
    std::size_t first_block_floats() const;

    std::size_t window_floats() const;
    std::size_t twiddle_floats() const;  ///< At most.
    std::size_t work_floats() const;
    std::size_t plane_floats() const;
};

/// Null if the set has no such kernel.
const Kernel* find_kernel(const KernelSet& set, Role role, std::uint32_t radix);

/// The cheapest shape whose last pass has the role `ending`. `size` must be a fast size.
Shape choose_shape(const KernelSet& set, std::uint32_t size, SampleFormat format, Role ending);

}  // namespace spectrad::cpu
