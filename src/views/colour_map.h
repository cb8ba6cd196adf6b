#pragma once

#include <array>
#include <cstdint>

namespace spectrad {

struct Rgb {
    std::uint8_t red = 0, green = 0, blue = 0;

    bool operator==(const Rgb&) const = default;
};

/// The colours of every waterfall, in sRGB, from the lowest level to the highest: dark violet,
/// blue, green, yellow. Lightness rises in equal steps, so it reads the same in grey.
const std::array<Rgb, 256>& colour_map();

}  // namespace spectrad
