#pragma once

#include <limits>

#include "views/page/frame.h"

namespace spectrad::web {

/// The frequencies that a viewer shows, and across how many columns of pixels.
struct Window {
    static constexpr std::size_t least_columns = 16, most_columns = 2048;

    double from_hz = std::numeric_limits<double>::lowest();
    double to_hz = std::numeric_limits<double>::max();
    std::size_t columns = 1024;

    bool operator==(const Window&) const = default;
};

/// Successive cells of one band. A cell has the greatest level of its bins; the band's last cell
/// may have fewer bins than the others.
struct Strip {
    std::size_t band = 0, first_bin = 0, cell_bins = 1, cells = 0;
};

struct Peak {
    double hz = 0;
    float db = 0;
};

/// A frame as one viewer needs it. Its size depends on the columns, not on the bins.
struct Reduction {
    /// One for the whole of each band, so that the viewer's history outlasts a pan or a zoom; then
    /// a finer one for each band in the window, where that adds anything.
    std::vector<Strip> strips;
    std::vector<std::int16_t> centibels;  ///< Hundredths of a dB, for each strip's cells in turn.
    std::optional<Peak> peak;             ///< The strongest bin in the window.
};

Reduction reduce(std::span<const Curve> bands, const Window& window);

// Its parts.

/// The strips of whole bands are for `overview_columns`.
std::vector<Strip> strips_for(std::span<const Curve> bands, const Window& window,
                              std::size_t overview_columns);
std::vector<std::int16_t> centibels_of(std::span<const Curve> bands, std::span<const Strip> strips);
std::optional<Peak> peak_in(std::span<const Curve> bands, const Window& window);

}  // namespace spectrad::web
