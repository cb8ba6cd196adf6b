#include "views/terminal/history.h"

#include <algorithm>
#include <cmath>

namespace spectrad::watch {
namespace {

bool same_axis(const Segment& a, const Segment& b) {
    return a.start_hz == b.start_hz && a.step_hz == b.step_hz && a.db.size() == b.db.size();
}

Segment halved(const Segment& fine) {
    Segment coarse{fine.start_hz + fine.step_hz / 2, fine.step_hz * 2,
                   std::vector((fine.db.size() + 1) / 2, absent)};
    for (std::size_t i = 0; i < fine.db.size(); ++i)
        coarse.db[i / 2] = std::max(coarse.db[i / 2], fine.db[i]);
    return coarse;
}

std::size_t first_bin_from(const Segment& segment, double hz) {
    const double bin = std::ceil((hz - segment.start_hz) / segment.step_hz);
    return static_cast<std::size_t>(std::clamp(bin, 0.0, static_cast<double>(segment.db.size())));
}

Reading strongest_of(const Segment& segment, Band band) {
    auto first = first_bin_from(segment, band.low_hz), end = first_bin_from(segment, band.high_hz);
    if (first >= end) {
        const double middle_hz = band.low_hz + band.span_hz() / 2;
        first = first_bin_from(segment, middle_hz - segment.step_hz / 2);
        if (middle_hz < segment.band().low_hz || first == segment.db.size()) return {};
        end = first + 1;
    }
    const float* const values = segment.db.data();
    const float* const peak = std::max_element(values + first, values + end);
    return {segment.hz_at(static_cast<std::size_t>(peak - values)), segment.step_hz, *peak};
}

/// Not the very lowest, since a notch should not set the scale.
float floor_of(std::vector<float> levels) {
    std::erase(levels, absent);
    std::ranges::sort(levels);
    return levels.empty() ? absent : levels[levels.size() / 10];
}

}  // namespace

bool Row::absorb(const Row& later) {
    if (!std::ranges::equal(segments_, later.segments_, same_axis)) return false;
    for (std::size_t i = 0; i < segments_.size(); ++i)
        std::ranges::transform(segments_[i].db, later.segments_[i].db, segments_[i].db.begin(),
                               [](float a, float b) { return std::max(a, b); });
    after_gap_ = after_gap_ || later.after_gap_;
    panels_.clear();
    return true;
}

bool Row::coarsen() {
    constexpr std::size_t coarse_enough = 2048;
    const auto before = bytes();
    for (auto& segment : segments_)
        if (segment.db.size() > coarse_enough) segment = halved(segment);
    return bytes() < before;
}

std::size_t Row::bytes() const {
    std::size_t sum = sizeof(Row);
    for (const auto& segment : segments_) sum += sizeof segment + segment.db.size() * sizeof(float);
    return sum;
}

Reading Row::strongest_in(Band band) const {
    Reading strongest;
    for (const auto& segment : segments_)
        if (const auto reading = strongest_of(segment, band); reading.db > strongest.db)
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
        const auto edge = [&](int i) { return panel.band.low_hz + i * panel.column_hz(); };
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
