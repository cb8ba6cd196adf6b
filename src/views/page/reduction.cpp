#include "views/page/reduction.h"

#include <algorithm>
#include <cmath>

namespace spectrad::web {
namespace {

struct Stretch {
    std::size_t band, first, end;
};

/// The bins that lie in the window, wholly or in part.
std::vector<Stretch> stretches_in(const Frame& frame, const Window& window) {
    std::vector<Stretch> stretches;
    for (std::size_t i = 0; i < frame.bands.size(); ++i) {
        const auto& grid = frame.bands[i].grid();
        const auto edge_at = [&](double hz) {
            return std::clamp<double>((hz - grid.start_hz) / grid.step_hz + 0.5, 0, grid.bins);
        };
        const auto first = static_cast<std::size_t>(std::floor(edge_at(window.from_hz)));
        const auto end = static_cast<std::size_t>(std::ceil(edge_at(window.to_hz)));
        if (first < end) stretches.push_back({i, first, end});
    }
    return stretches;
}

/// Cells are at most a column wide, and lie on a fixed grid, so that they hold still in a pan.
std::vector<Strip> strips_for(const Frame& frame, const Window& window) {
    const auto stretches = stretches_in(frame, window);
    std::size_t all_bins = 0;
    for (const auto& stretch : stretches) all_bins += stretch.end - stretch.first;
    std::vector<Strip> strips;
    for (const auto& [band, first, end] : stretches) {
        // The page draws a narrow range wider than its share.
        const auto bins = std::min(all_bins, (end - first) * stretches.size());
        const auto cell_bins = std::max<std::size_t>(1, bins / window.columns);
        const auto first_bin = first - first % cell_bins;
        strips.push_back(
            {band, first_bin, cell_bins, (end - first_bin + cell_bins - 1) / cell_bins});
    }
    return strips;
}

void append_levels(const Curve& band, const Strip& strip, std::vector<std::int16_t>& centibels) {
    centibels.resize(centibels.size() + strip.cells);
    auto first = strip.first_bin;
    for (auto& level : std::span{centibels}.last(strip.cells)) {
        const auto end = std::min(first + strip.cell_bins, band.levels().size());
        const float exact = std::clamp(100 * band.greatest(first, end), -32'000.F, 32'000.F);
        level = static_cast<std::int16_t>(exact + (exact < 0 ? -0.5F : 0.5F));
        first = end;
    }
}

std::optional<Peak> peak_in(const Frame& frame, const Window& window) {
    std::optional<Peak> peak;
    for (const auto& [index, first, end] : stretches_in(frame, window)) {
        const auto& band = frame.bands[index];
        const float db = band.greatest(first, end);
        if (!peak || db > peak->db)
            peak = Peak{band.grid().hz(band.bin_of_greatest(first, end)), db};
    }
    return peak;
}

}  // namespace

Reduction reduce(const Frame& frame, const Window& window) {
    Reduction reduction{.strips = strips_for(frame, {.columns = window.columns}),
                        .peak = peak_in(frame, window)};
    for (const auto& strip : strips_for(frame, window))
        if (strip.cell_bins < reduction.strips.at(strip.band).cell_bins)
            reduction.strips.push_back(strip);
    for (const auto& strip : reduction.strips)
        append_levels(frame.bands[strip.band], strip, reduction.centibels);
    return reduction;
}

}  // namespace spectrad::web
