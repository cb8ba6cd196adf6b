#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "core/grid.h"
#include "views/panel.h"

namespace spectrad::report {

/// Of seconds or of levels.
struct Extent {
    double low = 0, high = 0;

    double size() const noexcept { return high - low; }
};

/// Where each frequency is drawn. Ranges that lie far apart get a panel each, since on one axis
/// they would be a few pixels wide.
class FrequencyScale {
public:
    /// There must be something `covered`, in any order. Panels are `spacing` columns apart.
    FrequencyScale(std::vector<FrequencyRange> covered, int columns, int spacing);

    int columns() const noexcept { return columns_; }
    const Panels& panels() const noexcept { return panels_; }

    /// Calls `visit(bin, x, first_column, end_column)` for each bin that is in view, with the
    /// place of its centre and the columns that it fills: always at least one.
    template <class Visit>
    void place(const Grid& band, Visit visit) const {
        for (const auto& panel : panels_) {
            const double origin = panel.x(band.start_hz);
            const double pitch = band.step_hz / panel.band.span_hz() * panel.columns;
            const double left = panel.first, right = panel.end(), bins = band.bins;
            const auto bin_at = [&](double x, double extra) {
                return static_cast<std::uint32_t>(
                    std::clamp((x - origin) / pitch + extra, 0., bins));
            };
            // A bin that only touches the panel's edge is not in it.
            const auto end = bin_at(right, 1.499);
            for (auto bin = bin_at(left, 0.501); bin < end; ++bin) {
                const double x = origin + bin * pitch;
                const double from = pitch > 1 ? x - pitch / 2 + .5 : x;
                const int first = static_cast<int>(std::clamp(from, left, right - 1));
                // Edges and steps are rounded, which must not open a seam to the next band.
                const double slack = bin + 1 == band.bins ? std::min(pitch / 20, 0.25) : 1e-6;
                const double to = from + std::max(pitch, 1.) + slack;
                const int last = static_cast<int>(std::clamp(to, left, right));
                visit(bin, x, first, std::max(last, first + 1));
            }
        }
    }

private:
    int columns_;
    Panels panels_;
};

}  // namespace spectrad::report
