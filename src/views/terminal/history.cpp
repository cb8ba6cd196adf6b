#include "views/terminal/history.h"

#include <algorithm>
#include <cmath>

namespace spectrad::watch {
namespace {

std::size_t first_bin_from(const Grid& grid, double hz) {
    const double bin = std::ceil((hz - grid.start_hz) / grid.step_hz);
    return static_cast<std::size_t>(std::clamp<double>(bin, 0, grid.bins));
}

Reading strongest_of(const Curve& curve, FrequencyRange band) {
    const auto& grid = curve.grid();
    auto first = first_bin_from(grid, band.start_hz), end = first_bin_from(grid, band.stop_hz);
    if (first >= end) {
        const double middle_hz = band.start_hz + band.span_hz() / 2;
        first = first_bin_from(grid, middle_hz - grid.step_hz / 2);
        if (middle_hz < grid.edges().start_hz || first == grid.bins) return {};
        end = first + 1;
    }
    const auto bin = curve.bin_of_greatest(first, end);
    return {grid.hz(bin), grid.step_hz, curve.levels()[bin]};
}

/// Not the very lowest, since a notch should not set the scale.
float floor_of(std::vector<float> levels) {
    std::erase(levels, absent);
    std::ranges::sort(levels);
    return levels.empty() ? absent : levels[levels.size() / 10];
}

}  // namespace

bool Row::absorb(const Row& later) {
    if (!std::ranges::equal(curves_, later.curves_, {}, &Curve::grid, &Curve::grid)) return false;
    for (std::size_t i = 0; i < curves_.size(); ++i) curves_[i].merge(later.curves_[i].levels());
    after_gap_ = after_gap_ || later.after_gap_;
    panels_.clear();
    return true;
}

bool Row::coarsen() {
    constexpr std::size_t coarse_enough = 2048;
    const auto before = bytes();
    for (auto& curve : curves_)
        if (curve.grid().bins > coarse_enough) curve = curve.halved();
    return bytes() < before;
}

Reading Row::strongest_in(FrequencyRange band) const {
    Reading strongest;
    for (const auto& curve : curves_)
        if (const auto reading = strongest_of(curve, band); reading.db > strongest.db)
            strongest = reading;
    return strongest;
}

const Columns& Row::on(const Panels& panels) const {
    if (panels == panels_) return columns_;
    panels_ = panels;
    columns_ = {};
    for (const auto& panel : panels) {
        columns_.db.resize(static_cast<std::size_t>(panel.first), absent);
        // Neighbours work out their common edge alike, so that no bin falls between them.
        const auto edge = [&](int i) { return panel.band.start_hz + i * panel.column_hz(); };
        for (int i = 0; i < panel.columns; ++i) {
            const auto reading = strongest_in({edge(i), edge(i + 1)});
            columns_.db.push_back(reading.db);
            if (reading.db > columns_.peak.db) columns_.peak = reading;
        }
    }
    columns_.floor_db = floor_of(columns_.db);
    return columns_;
}

void History::add(Row row, SteadyClock::time_point now, double period_s) {
    if (!rows_.empty()) {
        // The spectra's own times keep the rows even, whatever the network does. Ours keeps a file
        // that is read at full speed from rushing past unseen.
        const double theirs_s = 1e-9 * static_cast<double>(row.time_ns() - rows_.front().time_ns());
        const double ours_s = seconds_in(now - opened_at_);
        const bool due = std::abs(theirs_s) >= 0.9 * period_s && ours_s >= period_s / 2;
        if (!due && rows_.front().absorb(row)) return;
    }
    rows_.push_front(std::move(row));
    ++rows_made_;
    opened_at_ = now;
    if (rows_.size() > most_rows) rows_.pop_back();
}

std::size_t History::bytes() const {
    std::size_t sum = 0;
    for (const auto& row : rows_) sum += row.bytes();
    return sum;
}

void History::fit_into(std::size_t limit) {
    auto total = bytes();
    for (auto row = rows_.rbegin(); row != rows_.rend() && total > limit; ++row) {
        total -= row->bytes();
        while (total + row->bytes() > limit && row->coarsen()) continue;
        total += row->bytes();
    }
    for (; total > limit && rows_.size() > 1; rows_.pop_back()) total -= rows_.back().bytes();
}

}  // namespace spectrad::watch
