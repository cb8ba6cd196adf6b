#pragma once

#include <string>

#include "engine/gpu/plan.h"

namespace spectrad::gpu {

/// Words of a slot's header that every kernel knows: the batch's stamp, and the start of the list
/// of its pieces' first frames.
inline constexpr std::uint32_t header_stamp = 0, header_first_frames = 1;

/// The whole program for one stage. It does not depend on the window, the average or the slots, nor
/// on more of the hop than whether 2 and 8 divide it.
std::string stage_source(Api api, const Job& job, const Plan& plan, const Stage& stage);

/// The program that joins rows into partials, with `group` work-items in a group.
std::string join_source(Api api, const Job& job, const Plan& plan, std::uint32_t group);

/// The bins that each of its work-items takes.
inline std::uint32_t join_width(const Plan& plan) { return plan.length % 4 == 0 ? 4 : 1; }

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
