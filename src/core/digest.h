#pragma once

#include <cstdint>
#include <string_view>

namespace spectrad {

/// 64-bit FNV-1a. Logs' indexes store it, so it can never change.
constexpr std::uint64_t digest_of(std::string_view bytes) {
    std::uint64_t digest = 0xcbf29ce484222325;
    for (const unsigned char byte : bytes) digest = (digest ^ byte) * 0x100000001b3;
    return digest;
}

}  // namespace spectrad
