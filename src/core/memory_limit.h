#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

namespace spectrad {

struct MemoryLimit {
    std::uint64_t bytes;
    std::string_view what;  ///< Completes "but only N ...".
    /// The same if no other program held any memory. A need below this is no wrong config, and a
    /// later start may meet it.
    std::uint64_t at_best_bytes;
};

/// The tightest of the free memory, the control group's limit, `ulimit -v` and the address space.
/// The stacks of `threads` more threads take address space, though little memory.
/// `root` is where /proc and /sys are found.
MemoryLimit memory_limit(unsigned threads, const std::filesystem::path& root = "/");

}  // namespace spectrad
