#include "tasks/report/spread.h"

namespace spectrad::occupancy {

Spread::Spread(const report::FrequencyScale& scale)
    : least(scale.columns(), NAN),
      greatest{least},
      thresholds{least},
      scale_{scale},
      levels_(least.size()) {}

void Spread::lay_out(const Strip& strip) {
    finish();
    std::vector<Bins> columns(levels_.size());
    std::uint32_t before = 0;
    for (const auto& grid : strip.grids) {
        scale_.place(grid, [&](std::uint32_t bin, double, int first, int end) {
            for (int column = first; column < end; ++column) {
                auto& bins = columns[column];
                bins = {bins.end == 0 ? before + bin : bins.first, before + bin + 1};
                thresholds[column] = std::fmax(thresholds[column], strip.thresholds[before + bin]);
            }
        });
        before += grid.bins;
    }
    for (std::size_t column = 0; column < columns.size(); ++column) {
        const auto bins = columns[column];
        bins_in_column = std::max(bins_in_column, bins.end - bins.first);
        if (groups_.empty() || groups_.back().bins != bins) groups_.push_back({bins, column});
        groups_.back().end = column + 1;
    }
}

void Spread::add(const Scan& scan, const Strip& strip, bool is_new) {
    if (is_new) lay_out(strip);
    for (auto& group : groups_) {
        float level = -HUGE_VALF;
        for (auto bin = group.bins.first; bin < group.bins.end; ++bin) {
            level = std::max(level, strip.levels[bin]);
            group.greatest = std::max(group.greatest, strip.peaks[bin]);
        }
        if (level == -HUGE_VALF) continue;
        group.levels.add(level, scan.observed_s);
        group.least = std::min(group.least, level);
    }
}

void Spread::finish() {
    for (const auto& group : groups_) {
        for (auto column = group.first; column < group.end && !group.levels.empty(); ++column) {
            levels_[column].add(group.levels);
            least[column] = std::fmin(least[column], group.least);
            greatest[column] = std::fmax(greatest[column], group.greatest);
        }
    }
    groups_.clear();
}

std::vector<float> Spread::medians() const {
    std::vector<float> all;
    all.reserve(levels_.size());
    for (const auto& levels : levels_) all.push_back(levels.quantile(0.5));
    return all;
}

}  // namespace spectrad::occupancy
