#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

namespace spectrad {

struct MemoryNeed {
    std::uint64_t bytes = 0;
    unsigned threads = 0;  ///< Their stacks take address space, though little memory.
};

struct MemoryShortage {
    std::uint64_t needed, available;
    std::string_view what;  ///< Completes "but only N ...".
    /// Other programs hold what is missing. So it is no wrong config, and a later try may succeed.
    bool may_pass = false;
};

/// The tightest limit that is broken, if any. `all` that the process is to hold must fit the
/// control group's limit and the address space. What that is `more` than it holds now must fit the
/// free memory, and what is left of `ulimit -v`. `root` is where /proc and /sys are found.
std::optional<MemoryShortage> memory_shortage(MemoryNeed all, MemoryNeed more,
                                              const std::filesystem::path& root = "/");

}  // namespace spectrad
