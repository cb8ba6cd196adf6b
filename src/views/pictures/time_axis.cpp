#include "views/pictures/time_axis.h"

#include <fmt/core.h>

#include <array>

#include "formats/recordings/calendar.h"

namespace spectrad::report {
namespace {

constexpr double minute_s = 60, hour_s = 3600, day_s = 86'400;

double clock_step(double least_s) {
    constexpr std::array<double, 18> steps{1,    2,    5,      10,     15,     30,
                                           60,   120,  300,    600,    900,    1800,
                                           3600, 7200, 10'800, 21'600, 43'200, day_s};
    for (const double step : steps)
        if (step >= least_s) return step;
    const double days = std::ceil(least_s / day_s);
    return day_s * (days <= 3 ? days : 7 * std::ceil(days / 7));
}

}  // namespace

Ticks elapsed_ticks(Extent seconds, unsigned most) {
    const auto [scale, unit] = seconds.size() >= 5 * hour_s      ? std::pair{hour_s, "h"}
                               : seconds.size() >= 10 * minute_s ? std::pair{minute_s, "min"}
                               : seconds.high >= 1               ? std::pair{1.0, "s"}
                               : seconds.high >= 1e-3            ? std::pair{1e-3, "ms"}
                                                                 : std::pair{1e-6, "µs"};
    return plain_ticks(seconds.low, seconds.high, most, unit, scale);
}

Ticks clock_ticks(Extent seconds, std::span<const ClockChange> changes, unsigned most) {
    // A few of hackrf_sweep's sweeps may lie between two whole seconds.
    if (std::ceil(seconds.low) > seconds.high) {
        const double from_s = std::floor(seconds.low);
        auto ticks = plain_ticks(seconds.low - from_s, seconds.high - from_s, most, "s");
        for (auto& mark : ticks.marks) mark.value += from_s;
        ticks.unit = "s after " + clock_text(from_s).substr(11);
        return ticks;
    }
    const double step = clock_step(seconds.size() / most);
    Ticks ticks;
    std::string last_date;
    for (std::size_t part = 0; part <= changes.size(); ++part) {
        const auto since = part > 0 ? changes[part - 1] : ClockChange{seconds.low, 0};
        const double until = part < changes.size() ? changes[part].at_s : HUGE_VAL;
        const double first = std::ceil((std::max(since.at_s, seconds.low) + since.offset_s) / step);
        for (int count = 0;; ++count) {
            const double shown = (first + count) * step, value = shown - since.offset_s;
            if (value >= until || value > seconds.high) break;
            if (!ticks.marks.empty() && value - ticks.marks.back().value < step * 0.6) continue;
            const auto text = clock_text(shown), date = text.substr(0, 10);
            auto label = step >= day_s ? date : text.substr(11, step < minute_s ? 8 : 5);
            if (step < day_s && date != last_date) label += '\n' + date;
            last_date = date;
            ticks.marks.push_back({value, label});
        }
    }
    return ticks;
}

std::string clock_text(double seconds) {
    return format_calendar("{:%F %T}", static_cast<std::int64_t>(std::floor(seconds)));
}

}  // namespace spectrad::report
