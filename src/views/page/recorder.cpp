#include "views/page/recorder.h"

#include <algorithm>
#include <cmath>

#include "core/clock.h"
#include "core/joining.h"
#include "core/maxima.h"

namespace spectrad::web {
namespace {

constexpr double fine_row_s = 0.09, coarse_tier_s = 300;

/// Slow spectra leave room for more of their bins.
std::uint32_t most_cells_for(double duration_s) {
    return static_cast<std::uint32_t>(2048 * std::clamp(duration_s, 1.0, 8.0));
}

/// Whether a row of that length may go on to that time, or would hide a gap.
bool may_reach(const RecentRow& row, double length_s, const history::TimeSpan& next) {
    return row.spectra == 0 ||
           (next.from_ns > row.time.from_ns &&
            static_cast<double>(next.from_ns - row.time.to_ns) / 1e9 < length_s / 2);
}

void extend(RecentRow& row, const history::TimeSpan& time, double observed_s,
            std::uint64_t spectra) {
    if (row.spectra == 0) row.time.from_ns = time.from_ns;
    row.time.to_ns = time.to_ns;
    row.observed_s += observed_s;
    row.spectra += spectra;
}

}  // namespace

void Recorder::add(const Spectra& spectra) noexcept {
    if (!recent_->is_wanted()) return forget();
    try {
        if (!std::ranges::equal(axes_, spectra.ranges, {}, {}, &Spectrum::axis)) lay_out(spectra);
        join(spectra);
    } catch (const std::bad_alloc&) {
        forget();  // The past has a gap, and the pipeline goes on.
    }
}

void Recorder::finish() noexcept {
    try {
        close_fine();
        close(coarse_);
    } catch (const std::bad_alloc&) {
        forget();
    }
}

void Recorder::forget() noexcept {
    if (axes_.empty()) return;
    axes_.clear();
    fine_ = {};
    coarse_ = {};
}

void Recorder::lay_out(const Spectra& spectra) {
    finish();
    axes_.clear();
    std::uint32_t bins = 0;
    for (const auto& range : spectra.ranges) {
        axes_.push_back(range.axis);
        bins += range.axis.bins;
    }
    cell_bins_ = bins_to_join(bins, most_cells_for(spectra.duration_s));
    history::Layout layout{.traces = spectra.traces,
                           .unit = std::string{axes_.front().unit},
                           .rbw_hz = axes_.front().rbw_hz,
                           .swept = spectra.sweep.has_value()};
    for (const auto& axis : axes_) layout.bands.push_back(grid_of(axis).coarser(cell_bins_));

    const auto values = layout.bins() * layout.traces.size();
    fine_ = {fine_row_s,
             {.layout = std::make_shared<const history::Layout>(std::move(layout)),
              .has_every_bin = cell_bins_ == 1},
             std::vector(values, absent)};
    coarse_ = fine_;
    coarse_.row.tier = RecentRow::Tier::coarse;
    coarse_.length_s =
        coarse_tier_s * static_cast<double>(sizeof(RecentRow) + values) / Recent::budgets.back();
}

void Recorder::join(const Spectra& spectra) {
    const history::TimeSpan time{spectra.time_ns,
                                 later_by(spectra.time_ns, std::llround(spectra.duration_s * 1e9))};
    if (!may_reach(fine_.row, fine_.length_s, time)) close_fine();
    std::span into{fine_.levels};
    for (const auto trace : spectra.traces) {
        for (const auto& range : spectra.ranges) {
            const auto levels = range.levels(trace);
            const auto cells = (levels.size() - 1) / cell_bins_ + 1;
            if (cell_bins_ == 1)
                raise_to(into.first(cells), levels);
            else
                raise_to(into.first(cells), greatest_of_runs(levels, cell_bins_));
            into = into.subspan(cells);
        }
    }
    extend(fine_.row, time, spectra.duration_s, 1);
    if (fine_.row.time.seconds() >= fine_.length_s) close_fine();
}

void Recorder::close_fine() {
    const auto& row = fine_.row;
    if (row.spectra == 0) return;
    if (!may_reach(coarse_.row, coarse_.length_s, row.time)) close(coarse_);
    raise_to(coarse_.levels, fine_.levels);
    extend(coarse_.row, row.time, row.observed_s, row.spectra);
    close(fine_);
    if (coarse_.row.time.seconds() >= coarse_.length_s) close(coarse_);
}

void Recorder::close(Sum& sum) {
    if (sum.row.spectra == 0) return;
    auto row = sum.row;
    row.encode(sum.levels);
    recent_->add(std::move(row));
    sum.row.spectra = 0;
    sum.row.observed_s = 0;
    std::ranges::fill(sum.levels, absent);
}

}  // namespace spectrad::web
