#pragma once

#include "tasks/report/strip.h"

namespace spectrad::occupancy {

/// The levels over time in each column of a chart, which takes the strongest of its bins.
class Spread {
public:
    /// The scale must outlive it.
    explicit Spread(const report::FrequencyScale& scale);

    /// For each scan, after the strip has taken it and told whether it `is_new`.
    void add(const Scan& scan, const Strip& strip, bool is_new);

    /// After the last.
    void finish();

    // These have NaN for a column that was never observed.
    std::vector<float> least, greatest, thresholds;
    std::vector<float> medians() const;
    /// The most that a column has.
    std::uint32_t bins_in_column = 1;

private:
    /// Neighbouring columns that have the same bins, since the strip was last new.
    struct Group {
        Bins bins;
        std::size_t first = 0, end = 0;
        Histogram levels;
        float least = HUGE_VALF, greatest = -HUGE_VALF;
    };

    void lay_out(const Strip& strip);

    const report::FrequencyScale& scale_;
    std::vector<Group> groups_;
    std::vector<Histogram> levels_;
};

}  // namespace spectrad::occupancy
