#include "pipeline/memory_limit.h"

#include <sys/resource.h>

#include <fstream>
#include <limits>

namespace spectrad {

MemoryLimit memory_limit(const std::filesystem::path& root) {
    // Of a 32-bit process's 3 GiB, libraries, stacks and a GPU driver take a good part.
    constexpr std::uint64_t address_space =
        sizeof(void*) == 4 ? 2ULL << 30 : std::numeric_limits<std::uint64_t>::max();
    MemoryLimit tightest{address_space, "fits in a 32-bit address space"};
    const auto consider = [&](std::uint64_t bytes, std::string_view what) {
        if (bytes < tightest.bytes) tightest = {bytes, what};
    };

    if (rlimit limit{}; ::getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        consider(limit.rlim_cur, "is allowed by this process's address-space limit");

    std::uint64_t number = 0;
    std::ifstream meminfo{root / "proc/meminfo"};
    for (std::string word; meminfo >> word;)
        if (word == "MemAvailable:" && meminfo >> number)
            consider(number << 10, "of memory is free");

    std::ifstream groups{root / "proc/self/cgroup"};
    for (std::string line; std::getline(groups, line);) {
        if (!line.starts_with("0::/")) continue;
        for (std::filesystem::path group = line.substr(4);; group = group.parent_path()) {
            if (std::ifstream{root / "sys/fs/cgroup" / group / "memory.max"} >> number)
                consider(number, "is allowed by this service's or container's memory limit");
            if (!group.has_relative_path()) break;
        }
    }
    return tightest;
}

}  // namespace spectrad
