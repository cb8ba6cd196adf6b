#include "views/terminal/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "formats/recordings/calendar.h"
#include "views/ticks.h"

namespace spectrad::watch {

std::string frequency_text(double hz, double step_hz) {
    const auto unit = FrequencyUnit::for_up_to(hz);
    const double decimals = std::ceil(std::log10(unit.hz / std::max(step_hz, 1e-3)) - 1e-9);
    return fmt::format("{:.{}f} {}", hz / unit.hz, static_cast<int>(std::max(0.0, decimals)),
                       unit.name);
}

std::string width_text(double hz) {
    const auto unit = FrequencyUnit::for_up_to(hz);
    const double value = hz / unit.hz;
    return fmt::format("{:.{}f} {}", value, value < 10 ? 2 : value < 100 ? 1 : 0, unit.name);
}

std::string clock_text(std::int64_t time_ns) {
    const auto utc_s = time_ns / second_ns;
    return format_calendar("{:%T}", utc_s + local_offset_s(utc_s));
}

}  // namespace spectrad::watch
