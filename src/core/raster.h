#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

namespace spectrad {

/// Channels given by their centres, as band plans are. The last is not below the first.
struct Raster {
    double first_hz = 0, last_hz = 0, step_hz = 0, width_hz = 0;

    /// Whole, but it may be beyond any integer.
    double channels() const { return std::round((last_hz - first_hz) / step_hz) + 1; }

    /// The nearest centre to the last, if that is none. A step such as a third of 25 kHz cannot be
    /// typed exactly, so it may be a little off.
    std::optional<double> better_last_hz() const {
        const double hz = first_hz + (channels() - 1) * step_hz;
        return std::abs(hz - last_hz) > step_hz / 8 ? std::optional{hz} : std::nullopt;
    }

    double center_hz(int channel) const {
        return first_hz + (last_hz - first_hz) * channel / std::max(channels() - 1, 1.0);
    }
};

}  // namespace spectrad
