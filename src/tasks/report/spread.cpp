#include "tasks/report/spread.h"

namespace spectrad::occupancy {

Spread::Spread(const report::FrequencyScale& scale)
    : least(scale.columns(), NAN),
      greatest{least},
      thresholds{least},
      scale_{scale},
      levels_(least.size()) {}

void Spread::add(const Scan& scan, const Strip& strip, bool is_new) {
    if (is_new) {
        columns_.assign(levels_.size(), {});
        std::uint32_t before = 0;
        for (const auto& grid : strip.grids) {
            scale_.place(grid, [&](std::uint32_t bin, double, int first, int end) {
                for (int column = first; column < end; ++column) {
                    auto& bins = columns_[column];
                    bins = {bins.end == 0 ? before + bin : bins.first, before + bin + 1};
                    bins_in_column = std::max(bins_in_column, bins.end - bins.first);
                    thresholds[column] =
                        std::fmax(thresholds[column], strip.thresholds[before + bin]);
                }
            });
            before += grid.bins;
        }
    }
    for (std::size_t column = 0; column < columns_.size(); ++column) {
        float level = -HUGE_VALF, peak = -HUGE_VALF;
        for (auto bin = columns_[column].first; bin < columns_[column].end; ++bin) {
            level = std::max(level, strip.levels[bin]);
            peak = std::max(peak, strip.peaks[bin]);
        }
        if (level == -HUGE_VALF) continue;
        levels_[column].add(level, scan.observed_s);
        least[column] = least[column] < level ? least[column] : level;
        greatest[column] = greatest[column] > peak ? greatest[column] : peak;
    }
}

std::vector<float> Spread::medians() const {
    std::vector<float> all;
    all.reserve(levels_.size());
    for (const auto& levels : levels_) all.push_back(levels.quantile(0.5));
    return all;
}

}  // namespace spectrad::occupancy
