#pragma once

#include "engine/gpu/plan.h"

namespace spectrad::gpu {

/// Where each of a stage's tables starts in their one buffer, in floats.
struct TableLayout {
    std::uint32_t weights = 0;            ///< The window, or the window times Bluestein's chirp.
    std::vector<std::uint32_t> twiddles;  ///< For each pass.
    std::uint32_t factors = 0;            ///< What the sink multiplies by.
    std::uint32_t bins = 0;               ///< Where a filtering sink puts each point.
    std::uint32_t end = 0;
    std::uint32_t near_end = 0;  ///< Of the tables that fit in a uniform block.
};

TableLayout table_layout(const Job& job, const Plan& plan, const Stage& stage);

/// The buffer's content. It is computed in double, and holds the bits of floats and indices.
std::vector<std::uint32_t> make_tables(const Job& job, const Plan& plan, const Stage& stage);

}  // namespace spectrad::gpu
