#include "views/page/picture.h"

#include <algorithm>
#include <cmath>

#include "views/page/measuring.h"

namespace spectrad::web {
namespace {

using LevelsOf = std::span<const float> (history::Row::*)(Trace, std::size_t) const;

/// None if the row has no such levels.
std::vector<Curve> curves_of(const history::Row& row, LevelsOf levels_of, Trace trace) {
    std::vector<Curve> curves;
    for (std::size_t i = 0; i < row.layout->bands.size(); ++i) {
        const auto levels = (row.*levels_of)(trace, i);
        if (levels.empty()) return {};
        curves.emplace_back(row.layout->bands[i], std::vector(levels.begin(), levels.end()));
    }
    return curves;
}

}  // namespace

Picture::Picture(Order order) : order_{std::move(order)} {
    order_.line_s = std::max({order_.line_s, order_.time.seconds() / most_slots, 1e-6});
    // A strip has from one to two cells for each of its columns.
    const double slots = order_.time.seconds() / order_.line_s + 1;
    auto& columns = order_.window.columns;
    columns = std::min(columns * 7 / 10, static_cast<std::size_t>(most_cells / slots * 0.6));
}

bool Picture::add(const history::Row& row) {
    auto bands = curves_of(row, &history::Row::peaks, order_.trace);
    if (bands.empty()) return true;
    const auto& layout = *row.layout;
    const bool is_over =
        order_.reference && is_comparable(bands, layout.unit, layout.rbw_hz, *order_.reference);
    if (is_over) bands = over(bands, *order_.reference);
    const auto shape = shape_for(layout, bands, is_over);
    cut_short_ = cut_short_ || !shape || lines_.size() == most_lines || cells_ > most_cells;
    if (!shape || cut_short_) return false;

    auto& line = line_for(row.time, *shape);
    line.time = line.time.spanning(row.time);
    line.observed_s += row.observed_s;
    const auto centibels = centibels_of(bands, shapes_[*shape].strips);
    cells_ += centibels.size() - line.centibels.size();
    line.centibels.resize(centibels.size(), INT16_MIN);
    for (std::size_t i = 0; i < centibels.size(); ++i)
        line.centibels[i] = std::max(line.centibels[i], centibels[i]);
    if (const auto peak = peak_in(bands, order_.window);
        peak && (!line.peak || peak->db > line.peak->db))
        line.peak = peak;
    if (order_.band) {
        const auto mean = curves_of(row, &history::Row::levels, Trace::mean);
        if (const auto power = power_in(mean, layout.unit, layout.rbw_hz, *order_.band)) {
            line.energy += *power * row.observed_s;
            line.measured_s += row.observed_s;
        }
    }
    if (cells_ > most_cells) halve();
    return true;
}

std::optional<std::size_t> Picture::shape_for(const history::Layout& layout,
                                              std::span<const Curve> bands, bool is_over) {
    for (auto i = shapes_.size(); i-- > 0;) {
        const auto& shape = shapes_[i];
        if (shape.bands == layout.bands && shape.unit == layout.unit &&
            shape.rbw_hz == layout.rbw_hz && shape.swept == layout.swept)
            return i;
    }
    if ((bands_ += bands.size()) > most_bands) return std::nullopt;
    // The rest of the band is only for the moment after a pan.
    const auto overview_columns = std::max<std::size_t>(order_.window.columns / 8, 1);
    shapes_.push_back({layout.bands, layout.unit, layout.rbw_hz, layout.period_s, layout.swept,
                       is_over, strips_for(bands, order_.window, overview_columns)});
    return shapes_.size() - 1;
}

Picture::Line& Picture::line_for(const history::TimeSpan& time, std::size_t shape) {
    const double middle_s = static_cast<double>(time.from_ns) / 1e9 + time.seconds() / 2;
    const auto slot = static_cast<std::int64_t>(std::floor(middle_s / order_.line_s));
    if (time.seconds() < 0.75 * order_.line_s) {
        // Rows mostly come in order, so one that fits is near the end.
        for (auto i = lines_.size(); i-- > 0;)
            if (lines_[i].slot == slot && lines_[i].shape == shape) return lines_[i];
    }
    return lines_.emplace_back(Line{shape, slot, time});
}

/// Many tunings can share a slot, and each takes a line.
void Picture::halve() {
    order_.window.columns = std::max<std::size_t>(order_.window.columns / 2, 1);
    cells_ = 0;
    for (auto& line : lines_) {
        std::vector<std::int16_t> fewer;
        std::span<const std::int16_t> rest{line.centibels};
        for (const auto& strip : shapes_[line.shape].strips) {
            for (std::size_t i = 0; i < strip.cells; i += 2)
                fewer.push_back(std::max(rest[i], rest[std::min(i + 1, strip.cells - 1)]));
            rest = rest.subspan(strip.cells);
        }
        cells_ += fewer.size();
        line.centibels = std::move(fewer);
    }
    for (auto& shape : shapes_) {
        for (auto& strip : shape.strips) {
            strip.cell_bins *= 2;
            strip.cells = (strip.cells + 1) / 2;
        }
    }
}

}  // namespace spectrad::web
