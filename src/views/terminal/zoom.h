#pragma once

#include <optional>
#include <span>
#include <vector>

namespace spectrad::watch {

struct Band {
    double low_hz = 0, high_hz = 0;

    double span_hz() const { return high_hz - low_hz; }
    bool operator==(const Band&) const = default;
};

/// Columns side by side that show one band on an even axis.
struct Panel {
    Band band;
    int first = 0, columns = 0;

    double column_hz() const { return band.span_hz() / columns; }
    double hz_at(int column) const { return band.low_hz + (column - first + 0.5) * column_hz(); }
    /// The nearest of its own.
    int column_of(double hz) const;
    bool operator==(const Panel&) const = default;
};

using Panels = std::vector<Panel>;

/// None if no panel shows that frequency.
std::optional<int> column_of(const Panels& panels, double hz);

/// Which part of some bands is in view. The bands ascend, and what lies between them takes no room.
class Zoom {
public:
    /// A panel for each band in view, with a column between neighbours. If that would leave them
    /// too narrow, one panel spans them all.
    Panels panels(std::span<const Band> bands, int columns) const;

    /// Multiplies the magnification, and centres on `hz`.
    void magnify(std::span<const Band> bands, double by, double hz, double least_span_hz);
    /// Moves by a share of what is in view.
    void pan(std::span<const Band> bands, double share);

    double factor() const { return factor_; }

private:
    std::vector<Band> in_view(std::span<const Band> bands) const;
    /// Where the view starts, in Hz along the bands laid end to end.
    double start_along(std::span<const Band> bands) const;

    double factor_ = 1;
    double center_hz_ = 0;  ///< In Hz, so that a signal stays in view through a small retune.
};

}  // namespace spectrad::watch
