#pragma once

#include <limits>
#include <span>

#include "views/pictures/frequency_scale.h"

namespace spectrad::report {

/// The level of a cell that nothing was measured in.
inline constexpr float blank = -std::numeric_limits<float>::infinity();

/// Of `cells` that follow each other from time 0: the first whose middle is within `seconds`, and
/// the end of those. If none is, the nearest.
std::pair<int, int> cells_under(Extent seconds, double cell_s, int cells);

/// Levels by time and frequency, in fixed memory. A cell keeps the highest level that falls in it,
/// so that no narrow or brief signal is lost.
class Waterfall {
public:
    Waterfall(FrequencyScale scale, int most_rows, double row_s);

    const FrequencyScale& scale() const noexcept { return scale_; }
    int rows() const noexcept { return rows_; }
    double row_s() const noexcept { return row_s_; }
    std::span<const float> cells() const noexcept { return {cells_.data(), rows_ * columns_}; }
    std::span<const float> row(int index) const noexcept {
        return {&cells_[index * columns_], columns_};
    }

    /// `time_s` counts from the top. If it is beyond the last row, rows are joined in pairs until
    /// it fits. A NaN leaves its cell alone.
    void add(double time_s, const Grid& band, std::span<const float> levels);
    /// For levels that last from one time to another, which is not beyond the last row: fills each
    /// row whose middle is between them, and at least one.
    void add(Extent seconds, const Grid& band, std::span<const float> levels);

    /// For sweeps that come every `period_s`, and were each added at one instant: lets each last
    /// until the next. Where the next is overdue, it lasts one period, and the rest is a gap.
    void hold(double period_s);

private:
    void join_pairs();
    void raise_row(int index, const Grid& band, std::span<const float> levels);

    FrequencyScale scale_;
    std::size_t columns_;
    int most_rows_;
    int rows_ = 0;
    double row_s_;
    std::vector<float> cells_;
};

}  // namespace spectrad::report
