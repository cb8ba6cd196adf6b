#include "core/grid.h"

#include <algorithm>
#include <cmath>

#include "core/units.h"

namespace spectrad {

bool covers(std::span<const Axis> axes, const FrequencyRange& range) {
    double reached_hz = range.start_hz;
    bool touched = false;
    for (const auto& axis : axes) {
        const auto edges = grid_of(axis).edges();
        const double slack_hz = 0.501 * axis.step_hz;
        if (edges.start_hz - slack_hz > reached_hz) break;
        reached_hz = std::max(reached_hz, edges.stop_hz + slack_hz);
        touched = touched || (edges.start_hz < range.stop_hz && edges.stop_hz > range.start_hz);
        if (touched && reached_hz >= range.stop_hz) return true;
    }
    return false;
}

FrequencyRange spanning(std::span<const FrequencyRange> ranges) {
    return {std::ranges::min(ranges, {}, &FrequencyRange::start_hz).start_hz,
            std::ranges::max(ranges, {}, &FrequencyRange::stop_hz).stop_hz};
}

std::string in_words(const FrequencyRange& range) {
    const double parts = range.span_hz() < 1000 ? 100 : 1;
    const auto hz = [&](double at) { return format_si(std::round(at * parts) / parts, "Hz"); };
    return hz(range.start_hz) + " to " + hz(range.stop_hz);
}

}  // namespace spectrad
