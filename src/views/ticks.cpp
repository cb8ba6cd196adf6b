#include "views/ticks.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace spectrad {

Ticks plain_ticks(double low, double high, unsigned most, std::string_view unit, double unit_size) {
    low /= unit_size;
    high /= unit_size;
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
        ticks.marks.push_back(
            {value * unit_size, fmt::format("{:.{}f}", value, std::max(0, -exponent))});
    }
    return ticks;
}

FrequencyUnit FrequencyUnit::for_up_to(double hz) {
    // Radio people say 1090 MHz and 2412 MHz.
    if (std::abs(hz) >= 1e10) return {"GHz", 1e9};
    if (std::abs(hz) >= 1e6) return {"MHz", 1e6};
    if (std::abs(hz) >= 1e3) return {"kHz", 1e3};
    return {"Hz", 1};
}

}  // namespace spectrad
