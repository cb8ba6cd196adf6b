#pragma once

#include "panfrost/midgard/memory.h"
#include "panfrost/midgard/thread.h"

namespace spectrad::midgard {

/// Where threads find their group's memory and their own: far from any buffer, and from each other.
inline constexpr std::uint64_t group_memory_address = std::uint64_t{1} << 40;
inline constexpr std::uint64_t own_memory_address = std::uint64_t{2} << 40;

struct LoadStoreInstruction {
    std::uint64_t word;
    Buffer last_used;  ///< Nearly always the next one too, which saves a search.
};

/// The load/store unit, with all that it can reach in one job.
class LoadStoreUnit {
public:
    LoadStoreUnit(const Memory& memory, std::span<std::byte> group_memory,
                  std::uint64_t uniform_blocks, unsigned uniform_block_count)
        : memory_{memory},
          group_memory_{group_memory_address, group_memory},
          uniform_blocks_{uniform_blocks},
          uniform_block_count_{uniform_block_count} {}

    void execute(LoadStoreInstruction& instruction, Thread& thread);

    /// Loads and stores in the threads' own memory.
    std::uint64_t spill_accesses() const { return spill_accesses_; }

private:
    std::byte* locate(LoadStoreInstruction& instruction, const Thread& thread, unsigned count);
    Register load_uniform(std::uint64_t word, const Thread& thread) const;

    const Memory& memory_;
    Buffer group_memory_;
    std::uint64_t uniform_blocks_;
    unsigned uniform_block_count_;
    std::uint64_t spill_accesses_ = 0;
};

}  // namespace spectrad::midgard
