#pragma once

#include "tasks/analyze/archive.h"
#include "tasks/report/histogram.h"
#include "tasks/report/report.h"

namespace spectrad::occupancy {

using analyze::Scan;
using report::Extent;

inline constexpr Extent no_extent{HUGE_VAL, -HUGE_VAL};

inline void widen(Extent& extent, double value) {
    extent = {std::min(extent.low, value), std::max(extent.high, value)};
}

/// The margin that noise in that scan's recorded rows does not cross, or 0 if it does not tell.
double margin_by_frames(const Scan& scan);

/// The level over which a bin counts as occupied. Unless the request gives one, it is a margin
/// over the noise floor: the mean power of the lowest fifth of all levels within about 12 MHz that
/// were taken with the same gain and resolution, but for those at a tuning's edges.
class Thresholds {
public:
    explicit Thresholds(const Request& request) : request_{request} {}

    /// Throws InputError if there are too many kinds of spectra to keep apart.
    void learn(const Scan& scan);
    /// Appends those of `band`, which is a part of that scan or less. From then on they are fixed.
    void append(const Scan& scan, const Grid& band, std::vector<float>& thresholds);

    // What has been appended.
    Extent levels() const noexcept { return levels_; }
    Extent floors() const noexcept { return floors_; }
    Extent margins() const noexcept { return margins_; }

private:
    struct Cell {
        /// By about how many rows were joined, since that narrows the spread of noise.
        std::map<int, Histogram> levels;
        std::optional<double> floor_db;
    };
    struct Setting {
        std::map<std::int64_t, Cell> cells;
        Histogram changes;  ///< Of a bin's level from one spectrum to the next, times 10.
        std::map<Grid, std::vector<float>> last;
        std::optional<double> margin_db;
    };

    Setting& setting_of(const Scan& scan, const Grid& band);
    Cell& cell_at(Setting& setting, std::int64_t place);
    double floor_at(Setting& setting, std::int64_t place);

    const Request& request_;
    std::map<std::string, Setting> settings_;
    std::size_t cells_ = 0;
    Extent levels_ = no_extent, floors_ = no_extent, margins_ = no_extent;
};

}  // namespace spectrad::occupancy
