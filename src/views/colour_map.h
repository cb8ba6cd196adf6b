#pragma once

#include <algorithm>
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

/// From 0 for the lowest level to 1 for the highest, or beyond.
inline Rgb colour_for(double share) {
    return colour_map()[static_cast<std::size_t>(std::clamp(share * 256, 0., 255.))];
}

}  // namespace spectrad
