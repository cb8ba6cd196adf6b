#include "tasks/report/strip.h"

namespace spectrad::occupancy {

bool Strip::take(const Scan& scan) {
    const bool is_new = scan.level_words != level_words_ || scan.rbw_hz != rbw_hz_ ||
                        margin_by_frames(scan) != margin_db_ ||
                        !std::ranges::equal(scan.parts, parts_, {}, &Scan::Part::band);
    if (is_new) lay_out(scan);
    levels.clear();
    peaks.clear();
    for (std::size_t index = 0; index < grids.size(); ++index) {
        const auto [part, first] = pieces_[index];
        const auto append = [&, from = first](auto& all, std::span<const float> more) {
            all.insert(all.end(), &more[from], &more[from] + grids[index].bins);
        };
        append(levels, scan.parts[part].levels);
        append(peaks, scan.parts[part].peaks);
    }
    find_runs();
    return is_new;
}

void Strip::lay_out(const Scan& scan) {
    level_words_ = scan.level_words;
    rbw_hz_ = scan.rbw_hz;
    margin_db_ = margin_by_frames(scan);
    parts_ = {};
    pieces_ = {};
    grids = {};
    stretches = {};
    hz = {};
    thresholds = {};
    for (const auto& part : scan.parts) {
        const auto& band = parts_.emplace_back(part.band);
        const auto bin_from = [&](double at_hz) {
            return static_cast<std::uint32_t>(std::clamp<double>(
                std::ceil((at_hz - band.start_hz) / band.step_hz), 0, band.bins));
        };
        // Where hops overlap, the lower one's bins are taken.
        const double from_hz = span_.low - band.step_hz / 2;
        const auto first = bin_from(hz.empty() ? from_hz : stretches.back().edges.stop_hz);
        const auto end = bin_from(span_.high + band.step_hz / 2);
        if (first >= end) continue;
        const auto& grid = grids.emplace_back(Grid{band.hz(first), band.step_hz, end - first});
        pieces_.push_back({parts_.size() - 1, first});
        source_.append(scan, grid, thresholds);

        const auto count = static_cast<std::uint32_t>(hz.size());
        if (hz.empty() || grid.edges().start_hz > stretches.back().edges.stop_hz + band.step_hz)
            stretches.push_back({{count, count}, grid.edges(), band.step_hz});
        stretches.back().bins.end += grid.bins;
        stretches.back().edges.stop_hz = grid.edges().stop_hz;
        for (std::uint32_t bin = 0; bin < grid.bins; ++bin) hz.push_back(grid.hz(bin));
    }
}

void Strip::find_runs() {
    constexpr float hysteresis_db = 3;
    runs.clear();
    for (const auto& [all, edges, step_hz] : stretches) {
        const auto is_kept = [&](std::uint32_t bin) {
            return peaks[bin] > thresholds[bin] - hysteresis_db;
        };
        for (auto bin = all.first; bin < all.end; ++bin) {
            if (!(peaks[bin] > thresholds[bin])) continue;
            Run run{{bin, bin}, bin, step_hz};
            while (run.bins.first > all.first && is_kept(run.bins.first - 1)) --run.bins.first;
            for (; bin < all.end && is_kept(bin); ++bin)
                if (peaks[bin] > peaks[run.strongest]) run.strongest = bin;
            run.bins.end = bin;
            runs.push_back(run);
        }
    }
}

bool Strip::is_crowded() const {
    std::size_t over = 0;
    for (const auto& run : runs)
        for (auto bin = run.bins.first; bin < run.bins.end; ++bin)
            over += levels[bin] > thresholds[bin];
    return 2 * over > levels.size();
}

Bins Strip::bins_in(FrequencyRange range, const Stretch& stretch) const {
    const auto from = [&](double at_hz) {
        const auto* const first = hz.data() + stretch.bins.first;
        return static_cast<std::uint32_t>(
            std::lower_bound(first, hz.data() + stretch.bins.end, at_hz) - hz.data());
    };
    // A bin on the edge between two channels is the upper one's, whatever the rounding.
    const double nudge_hz = stretch.step_hz / 1000;
    if (const Bins bins{from(range.start_hz - nudge_hz), from(range.stop_hz - nudge_hz)};
        bins.first < bins.end)
        return bins;
    const auto nearest = std::min(from((range.start_hz + range.stop_hz - stretch.step_hz) / 2),
                                  stretch.bins.end - 1);
    return {nearest, nearest + 1};
}

}  // namespace spectrad::occupancy
