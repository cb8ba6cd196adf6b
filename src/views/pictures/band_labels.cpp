#include "views/pictures/band_labels.h"

namespace spectrad::report {

std::vector<PlacedLabel> place_labels(std::span<const BandLabel> labels, const Panels& panels,
                                      int lanes,
                                      const std::function<double(std::string_view)>& width) {
    std::vector<PlacedLabel> placed;
    for (const auto& panel : panels) {
        for (const auto& [band, label] : labels) {
            if (band.stop_hz <= panel.band.start_hz || band.start_hz >= panel.band.stop_hz)
                continue;
            const int first = panel.column_of(band.start_hz);
            placed.push_back({first, std::max(panel.column_of(band.stop_hz) - first, 1), 0, label});
        }
    }
    std::ranges::stable_sort(placed, std::greater{}, &PlacedLabel::columns);

    const double all = panels.back().end();
    std::vector<std::vector<Extent>> taken(lanes);
    for (auto& label : placed) {
        const double wanted = std::min(width(label.text), std::max<double>(label.columns, all / 3));
        const double left =
            std::clamp(label.first + (label.columns - wanted) / 2, 0., all - wanted);
        label.room = {left, left + wanted};
        const Extent needed{std::min<double>(left, label.first),
                            std::max<double>(label.room.high, label.first + label.columns)};
        const auto lane = std::ranges::find_if(taken, [&](const auto& others) {
            return std::ranges::none_of(others, [&](const Extent& other) {
                return other.low < needed.high && needed.low < other.high;
            });
        });
        if (lane == taken.end()) {
            label.text = {};
            continue;
        }
        lane->push_back(needed);
        label.lane = static_cast<int>(lane - taken.begin());
    }
    return placed;
}

}  // namespace spectrad::report
