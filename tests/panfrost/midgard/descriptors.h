// The structures in GPU memory that describe a job, as in Mesa's genxml/v5.xml.
// Plain numbers are byte offsets; fields lie in the 64-bit word at the offset above them.
#pragma once

#include "panfrost/midgard/field.h"

namespace spectrad::midgard {

enum class JobType { null = 1, cache_flush = 3, compute = 4, fragment = 9 };

namespace job {
inline constexpr unsigned control = 16;
inline constexpr Field type{1, 7};
inline constexpr unsigned next = 24;

/// Six sizes, each less one, are packed into `sizes`. The other fields say where each starts.
inline constexpr unsigned invocation = 32;
inline constexpr Field sizes{0, 32}, items_y_start{32, 5}, groups_x_start{42, 6},
    groups_y_start{48, 6};

inline constexpr unsigned draw = 64;
inline constexpr unsigned uniform_blocks = draw + 24, pushed_uniforms = draw + 48,
                          state = draw + 56, storage = draw + 112;
inline constexpr std::uint64_t storage_flags = 63;  ///< In the low bits of that pointer.
}  // namespace job

namespace state {
inline constexpr unsigned shader = 0;
inline constexpr std::uint64_t first_tag = 15;  ///< In the low bits of that pointer.
inline constexpr unsigned properties = 16;
inline constexpr Field uniform_blocks{0, 8}, work_registers{16, 5}, pushed_uniforms{21, 5};
}  // namespace state

namespace storage {
inline constexpr unsigned sizes = 0;
inline constexpr Field log2_thread_quadwords{0, 5}, group_scale{40, 5};
inline constexpr unsigned thread_memory = 8;
}  // namespace storage

namespace uniform_block {
inline constexpr unsigned bytes = 8;
inline constexpr Field last_quadword{0, 12};
inline constexpr unsigned address_start = 12;  ///< The address counts quadwords.
}  // namespace uniform_block

}  // namespace spectrad::midgard
