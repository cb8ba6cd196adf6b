#include "views/page/reduction.h"

#include <algorithm>
#include <cmath>

namespace spectrad::web {
namespace {

struct Stretch {
    std::size_t band, first, end;
};

/// The bins that lie in the window, wholly or in part.
std::vector<Stretch> stretches_in(std::span<const Curve> bands, const Window& window) {
    std::vector<Stretch> stretches;
    for (std::size_t i = 0; i < bands.size(); ++i) {
        const auto& grid = bands[i].grid();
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
std::vector<Strip> strips_in(std::span<const Curve> bands, const Window& window) {
    const auto stretches = stretches_in(bands, window);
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

}  // namespace

std::optional<Peak> peak_in(std::span<const Curve> bands, const Window& window) {
    std::optional<Peak> peak;
    for (const auto& [index, first, end] : stretches_in(bands, window)) {
        const auto& band = bands[index];
        const float db = band.greatest(first, end);
        if (!peak || db > peak->db)
            peak = Peak{band.grid().hz(band.bin_of_greatest(first, end)), db};
    }
    return peak;
}

std::vector<Strip> strips_for(std::span<const Curve> bands, const Window& window,
                              std::size_t overview_columns) {
    auto strips = strips_in(bands, {.columns = overview_columns});
    for (const auto& strip : strips_in(bands, window)) {
        auto& whole = strips.at(strip.band);
        if (strip.cell_bins >= whole.cell_bins) continue;
        if (strip.first_bin == 0 && strip.cells * strip.cell_bins >= bands[strip.band].grid().bins)
            whole = strip;
        else
            strips.push_back(strip);
    }
    return strips;
}

std::vector<std::int16_t> centibels_of(std::span<const Curve> bands,
                                       std::span<const Strip> strips) {
    std::vector<std::int16_t> centibels;
    for (const auto& strip : strips) append_levels(bands[strip.band], strip, centibels);
    return centibels;
}

Reduction reduce(std::span<const Curve> bands, const Window& window) {
    Reduction reduction{.strips = strips_for(bands, window, window.columns),
                        .peak = peak_in(bands, window)};
    reduction.centibels = centibels_of(bands, reduction.strips);
    return reduction;
}

}  // namespace spectrad::web
