#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <tuple>
#include <vector>

namespace spectrad::report {

struct Extent {
    double low = 0, high = 0;

    double size() const noexcept { return high - low; }
};

/// Evenly spaced bins: one tuning of a recording, or one hop of a log.
struct Band {
    double start_hz = 0;  ///< The centre of bin 0.
    double step_hz = 0;
    std::uint32_t bins = 0;

    double hz(std::uint32_t bin) const noexcept { return start_hz + bin * step_hz; }
    Extent edges() const noexcept { return {start_hz - step_hz / 2, hz(bins) - step_hz / 2}; }
    bool operator<(const Band& other) const noexcept {
        return std::tie(start_hz, step_hz, bins) <
               std::tie(other.start_hz, other.step_hz, other.bins);
    }
};

/// Columns of pixels over which frequency is linear.
struct Panel {
    Extent hz;
    int left = 0, width = 0;

    double x(double at_hz) const noexcept { return left + (at_hz - hz.low) / hz.size() * width; }
};

/// Where each frequency is drawn. Ranges that lie far apart get a panel each, since on one axis
/// they would be a few pixels wide.
class FrequencyScale {
public:
    /// There must be something `covered`, in any order. Panels are `spacing` columns apart.
    FrequencyScale(std::vector<Extent> covered, int columns, int spacing);

    int columns() const noexcept { return columns_; }
    const std::vector<Panel>& panels() const noexcept { return panels_; }

    /// Calls `visit(bin, x, first_column, end_column)` for each bin that is in view, with the
    /// place of its centre and the columns that it fills: always at least one.
    template <class Visit>
    void place(const Band& band, Visit visit) const {
        for (const auto& panel : panels_) {
            const double origin = panel.x(band.start_hz);
            const double pitch = band.step_hz / panel.hz.size() * panel.width;
            const double left = panel.left, right = left + panel.width, bins = band.bins;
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
    std::vector<Panel> panels_;
};

}  // namespace spectrad::report
