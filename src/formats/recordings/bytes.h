#pragma once

#include <cstddef>
#include <cstdint>

namespace spectrad {

/// The unsigned number of `width` bytes at `offset`. Bytes beyond the end count as zero.
template <class Bytes>
std::uint64_t number_at(const Bytes& bytes, std::size_t offset, std::size_t width,
                        bool big_endian = false) noexcept {
    std::uint64_t number = 0;
    for (std::size_t at = 0; at < width && offset + at < bytes.size(); ++at)
        number |= std::uint64_t{static_cast<std::uint8_t>(bytes[offset + at])}
                  << 8 * (big_endian ? width - 1 - at : at);
    return number;
}

constexpr bool is_digit(char letter) noexcept { return letter >= '0' && letter <= '9'; }

}  // namespace spectrad
