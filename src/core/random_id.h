#pragma once

#include <fmt/core.h>

#include <random>

namespace spectrad {

/// Sixteen hexadecimal digits.
inline std::string random_id() {
    std::random_device random;
    return fmt::format("{:08x}{:08x}", random(), random());
}

}  // namespace spectrad
