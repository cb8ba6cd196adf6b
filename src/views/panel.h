#pragma once

#include <algorithm>
#include <vector>

#include "core/frequency_range.h"

namespace spectrad {

/// Columns side by side, of pixels or characters, over which frequency is linear.
struct Panel {
    FrequencyRange band;
    int first = 0, columns = 0;

    int end() const { return first + columns; }
    double column_hz() const { return band.span_hz() / columns; }
    double hz_at(int column) const { return band.start_hz + (column - first + 0.5) * column_hz(); }
    double x(double hz) const { return first + (hz - band.start_hz) / band.span_hz() * columns; }
    /// The nearest of its own.
    int column_of(double hz) const {
        return static_cast<int>(std::clamp<double>(x(hz), first, end() - 1));
    }
    bool operator==(const Panel&) const = default;
};

using Panels = std::vector<Panel>;

}  // namespace spectrad
