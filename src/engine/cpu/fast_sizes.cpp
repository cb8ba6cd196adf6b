#include "engine/cpu/cpu_engine.h"

namespace spectrad {

bool is_fast_size(std::uint32_t size) {
    if (size == 0) return false;
    for (const std::uint32_t prime : {2, 3, 5, 7, 11, 13})
        while (size % prime == 0) size /= prime;
    return size == 1;
}

std::pair<std::uint32_t, std::uint32_t> nearest_fast_sizes(std::uint32_t size) {
    auto below = std::clamp(size, smallest_fft_size, largest_fft_size), above = below;
    while (!is_fast_size(below)) --below;
    while (!is_fast_size(above)) ++above;
    return {below, above};
}

}  // namespace spectrad
