#pragma once

#include <optional>
#include <span>
#include <vector>

#include "views/panel.h"

namespace spectrad::watch {

/// None if no panel shows that frequency.
std::optional<int> column_of(const Panels& panels, double hz);

/// Which part of some bands is in view. The bands ascend, and what lies between them takes no room.
class Zoom {
public:
    /// A panel for each band in view, with a column between neighbours. If that would leave them
    /// too narrow, one panel spans them all.
    Panels panels(std::span<const FrequencyRange> bands, int columns) const;

    /// Multiplies the magnification, and centres on `hz`.
    void magnify(std::span<const FrequencyRange> bands, double by, double hz, double least_span_hz);
    /// Moves by a share of what is in view.
    void pan(std::span<const FrequencyRange> bands, double share);

    double factor() const { return factor_; }

private:
    std::vector<FrequencyRange> in_view(std::span<const FrequencyRange> bands) const;
    /// Where the view starts, in Hz along the bands laid end to end.
    double start_along(std::span<const FrequencyRange> bands) const;

    double factor_ = 1;
    double center_hz_ = 0;  ///< In Hz, so that a signal stays in view through a small retune.
};

}  // namespace spectrad::watch
