#include "views/pictures/waterfall.h"

namespace spectrad::report {

std::pair<int, int> cells_under(Extent seconds, double cell_s, int cells) {
    const auto cell = [&](double place, int last) {
        return static_cast<int>(std::clamp<double>(place, 0, last));
    };
    const int first = cell(seconds.low / cell_s + .5, cells),
              end = cell(seconds.high / cell_s + .5, cells);
    const int middle = cell((seconds.low + seconds.high) / 2 / cell_s, cells - 1);
    return first < end ? std::pair{first, end} : std::pair{middle, middle + 1};
}

Waterfall::Waterfall(FrequencyScale scale, int most_rows, double row_s)
    : scale_{std::move(scale)},
      columns_{static_cast<std::size_t>(scale_.columns())},
      most_rows_{most_rows},
      row_s_{row_s},
      cells_(columns_ * most_rows, blank) {}

void Waterfall::add(double time_s, const Grid& band, std::span<const float> levels) {
    while (time_s / row_s_ >= most_rows_) join_pairs();
    raise_row(static_cast<int>(std::max(time_s / row_s_, 0.0)), band, levels);
}

void Waterfall::add(Extent seconds, const Grid& band, std::span<const float> levels) {
    const auto [first, end] = cells_under(seconds, row_s_, most_rows_);
    for (int index = first; index < end; ++index) raise_row(index, band, levels);
    rows_ = most_rows_;
}

void Waterfall::raise_row(int index, const Grid& band, std::span<const float> levels) {
    rows_ = std::max(rows_, index + 1);
    float* const cells = &cells_[index * columns_];
    scale_.place(band, [&](std::uint32_t bin, double, int first, int end) {
        for (int column = first; column < end; ++column)
            cells[column] = std::max(cells[column], levels[bin]);
    });
}

void Waterfall::join_pairs() {
    for (int index = 1; index < rows_; ++index) {
        for (std::size_t column = 0; column < columns_; ++column) {
            auto& into = cells_[index / 2 * columns_ + column];
            auto& from = cells_[index * columns_ + column];
            into = std::max(into, from);
            from = blank;
        }
    }
    rows_ = (rows_ + 1) / 2;
    row_s_ *= 2;
}

void Waterfall::hold(double period_s) {
    // Stamps are in whole seconds, so a sweep may seem a second late.
    const double longest_wait = std::ceil(std::max(1.5 * period_s, period_s + 1) / row_s_);
    const double period = std::ceil(period_s / row_s_);
    rows_ = most_rows_;
    for (std::size_t column = 0; column < columns_; ++column) {
        const auto cell = [&](int index) -> float& { return cells_[index * columns_ + column]; };
        for (int index = 0, next = 1; index < rows_; index = next++) {
            while (next < rows_ && cell(next) == blank) ++next;
            const bool overdue = next - index > longest_wait;
            const int end = overdue ? index + static_cast<int>(period) : next;
            for (int later = index + 1; later < end; ++later) cell(later) = cell(index);
        }
    }
}

}  // namespace spectrad::report
