#include "core/memory_limit.h"

#include <pthread.h>
#include <sys/resource.h>

#include <fstream>
#include <limits>
#include <optional>

namespace spectrad {
namespace {

/// From a file of lines such as "MemAvailable: 123 kB".
std::optional<std::uint64_t> bytes_listed(const std::filesystem::path& file,
                                          std::string_view label) {
    std::ifstream words{file};
    std::uint64_t kibibytes = 0;
    for (std::string word; words >> word;)
        if (word == label && words >> kibibytes) return kibibytes << 10;
    return std::nullopt;
}

std::uint64_t stack_bytes() {
    pthread_attr_t attributes;
    std::size_t bytes = 0;
    pthread_attr_init(&attributes);
    pthread_attr_getstacksize(&attributes, &bytes);
    pthread_attr_destroy(&attributes);
    return bytes;
}

}  // namespace

std::optional<MemoryShortage> memory_shortage(MemoryNeed all, MemoryNeed more,
                                              const std::filesystem::path& root) {
    std::optional<MemoryShortage> tightest;
    const auto consider = [&](MemoryNeed need, std::uint64_t bytes, std::string_view what,
                              std::uint64_t taken = 0) {
        bytes -= std::min(bytes, taken);
        if (need.bytes > bytes && (!tightest || bytes < tightest->available))
            tightest = {need.bytes, bytes, what};
    };

    // Of a 32-bit process's 3 GiB, libraries and a GPU driver take a good part.
    if (sizeof(void*) == 4)
        consider(all, 2ULL << 30, "fits beside the threads' stacks in a 32-bit address space",
                 all.threads * stack_bytes());
    if (rlimit limit{}; ::getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        consider(more, limit.rlim_cur, "fits beside the threads' stacks in the address-space limit",
                 more.threads * stack_bytes() +
                     bytes_listed(root / "proc/self/status", "VmSize:").value_or(0));

    std::uint64_t number = 0;
    std::ifstream groups{root / "proc/self/cgroup"};
    for (std::string line; std::getline(groups, line);) {
        if (!line.starts_with("0::/")) continue;
        for (std::filesystem::path group = line.substr(4);; group = group.parent_path()) {
            if (std::ifstream{root / "sys/fs/cgroup" / group / "memory.max"} >> number)
                consider(all, number, "is allowed by this service's or container's memory limit");
            if (!group.has_relative_path()) break;
        }
    }
    constexpr auto unlimited = std::numeric_limits<std::uint64_t>::max();
    const auto total = bytes_listed(root / "proc/meminfo", "MemTotal:").value_or(unlimited);
    const auto free = bytes_listed(root / "proc/meminfo", "MemAvailable:").value_or(unlimited);
    const bool could_fit = !tightest && all.bytes <= total;
    consider(more, free, "of memory is free");
    if (tightest) tightest->may_pass = could_fit;
    return tightest;
}

}  // namespace spectrad
