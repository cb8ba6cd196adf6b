#include "views/colour_map.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace spectrad {
namespace {

std::uint8_t encoded(double linear) {
    const double light = std::clamp(linear, 0.0, 1.0);
    const double value =
        light < 0.0031308 ? 12.92 * light : 1.055 * std::pow(light, 1 / 2.4) - 0.055;
    return static_cast<std::uint8_t>(std::lround(255 * value));
}

/// A helix in the Oklab colour space. Its chroma is least in the blue-greens, where sRGB has least.
Rgb colour_at(double position) {
    const double lightness = 0.20 + 0.74 * position;
    const double hue = (305 - 200 * position) * std::numbers::pi / 180;
    const double chroma = 0.088 + 0.10 * std::pow(std::max(0.0, position - 0.42) / 0.58, 1.2);
    const double a = chroma * std::cos(hue), b = chroma * std::sin(hue);
    const double l = std::pow(lightness + 0.3963377774 * a + 0.2158037573 * b, 3);
    const double m = std::pow(lightness - 0.1055613458 * a - 0.0638541728 * b, 3);
    const double s = std::pow(lightness - 0.0894841775 * a - 1.2914855480 * b, 3);
    return {encoded(4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s),
            encoded(-1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s),
            encoded(-0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s)};
}

}  // namespace

const std::array<Rgb, 256>& colour_map() {
    static const auto colours = [] {
        std::array<Rgb, 256> table;
        for (std::size_t i = 0; i < table.size(); ++i)
            table[i] = colour_at(static_cast<double>(i) / 255);
        return table;
    }();
    return colours;
}

}  // namespace spectrad
