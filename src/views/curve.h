#pragma once

#include <span>
#include <vector>

#include "core/grid.h"

namespace spectrad {

/// Levels on a grid, as a live view holds them. Time and bins are joined by maximum, so that no
/// brief or narrow signal is lost.
class Curve {
public:
    Curve(Grid grid, std::vector<float> levels) : grid_{grid}, levels_{std::move(levels)} {}

    /// Keeps the greater of each level.
    void merge(std::span<const float> levels) noexcept;
    /// Takes as many other levels.
    void replace(std::span<const float> levels) { levels_.assign(levels.begin(), levels.end()); }
    /// Once nothing more is merged: makes greatest() cheap, however many bins it spans.
    void summarise();
    Curve halved() const;

    const Grid& grid() const noexcept { return grid_; }
    std::span<const float> levels() const noexcept { return levels_; }
    /// Of the bins from `first` up to `end`, of which there is at least one.
    float greatest(std::size_t first, std::size_t end) const noexcept;
    std::size_t bin_of_greatest(std::size_t first, std::size_t end) const noexcept;

private:
    Grid grid_;
    std::vector<float> levels_;
    std::vector<float> blocks_;  ///< The greatest of each run of `block_bins` levels.
};

std::size_t bytes_of(std::span<const Curve> curves) noexcept;

}  // namespace spectrad
