#include "views/ticks.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace spectrad {

Ticks plain_ticks(double low, double high, unsigned most, std::string_view unit) {
    Ticks ticks{{}, std::string{unit}};
    const double least_step = (high - low) / most;
    if (!std::isnormal(least_step) || least_step < 0) return ticks;

    // A limit that is on a mark must not lose it to rounding.
    constexpr double slack = 1e-6;
    int exponent = static_cast<int>(std::floor(std::log10(least_step)));
    const double lead = least_step / std::pow(10.0, exponent) - slack;
    if (lead > 5) ++exponent;
    const double step = std::pow(10.0, exponent) * (lead <= 1 || lead > 5 ? 1 : lead <= 2 ? 2 : 5);
    const double first = std::ceil(low / step - slack);
    for (unsigned i = 0; i <= most && first + i <= high / step + slack; ++i) {
        const double value = (first + i) * step;
        ticks.marks.push_back({value, fmt::format("{:.{}f}", value, std::max(0, -exponent))});
    }
    return ticks;
}

Ticks frequency_ticks(double low_hz, double high_hz, unsigned most) {
    const double largest = std::max(std::abs(low_hz), std::abs(high_hz));
    // Radio people say 1090 MHz and 2412 MHz.
    const auto [scale, unit] = largest >= 1e10  ? std::pair{1e9, "GHz"}
                               : largest >= 1e6 ? std::pair{1e6, "MHz"}
                               : largest >= 1e3 ? std::pair{1e3, "kHz"}
                                                : std::pair{1.0, "Hz"};
    auto ticks = plain_ticks(low_hz / scale, high_hz / scale, most, unit);
    for (auto& mark : ticks.marks) mark.value *= scale;
    return ticks;
}

}  // namespace spectrad
