#include "observers/band_power.h"

#include <algorithm>
#include <cmath>

#include "core/maxima.h"
#include "observers/loops.h"

namespace spectrad {

std::optional<FrequencyRange> part_on(const Axis& axis, const FrequencyRange& span) {
    const auto edges = grid_of(axis).edges();
    const FrequencyRange part{std::max(span.start_hz, edges.start_hz),
                              std::min(span.stop_hz, edges.stop_hz)};
    return part.span_hz() > 0 ? std::optional{part} : std::nullopt;
}

std::optional<double> power_in(std::span<const LevelsOnAxis> parts, const FrequencyRange& span) {
    std::vector<Axis> axes;
    for (const auto& part : parts) axes.push_back(part.axis);
    if (!covers(axes, span)) return std::nullopt;
    double sum = 0;
    auto rest = span;
    for (const auto& [axis, db] : parts) {
        const auto share = part_on(axis, rest);
        if (!share) continue;
        rest.start_hz = share->stop_hz;
        BandPower power{axis};
        const auto bins = power.add(*share);
        if (!std::all_of(&db[bins.first], &db[bins.last] + 1,
                         [](float level) { return std::isfinite(level); }))
            return std::nullopt;
        power.take(db);
        sum += power.in(bins);
    }
    return sum;
}

BandPower::Span BandPower::add(const FrequencyRange& span) {
    // Bin i reaches from i to i + 1.
    const auto place_of = [&](double hz) { return (hz - axis_.start_hz) / axis_.step_hz + 0.5; };
    const double stop = std::clamp<double>(place_of(span.stop_hz), 1e-6, axis_.bins);
    const double start = std::clamp(place_of(span.start_hz), 0.0, stop - 1e-6);
    Span bins{static_cast<std::uint32_t>(start), static_cast<std::uint32_t>(std::ceil(stop)) - 1};
    bins.first_share = static_cast<float>(std::min(bins.first + 1.0, stop) - start);
    bins.last_share = bins.last > bins.first ? static_cast<float>(stop - bins.last) : 0;

    const auto end = std::max(first_ + bins_, bins.last + 1);
    first_ = bins_ == 0 ? bins.first : std::min(first_, bins.first);
    bins_ = end - first_;
    return bins;
}

void BandPower::take(std::span<const float> db) {
    if (bins_ == 0) return;
    tree_.resize(std::size_t{2} * bins_);
    const auto part = db.subspan(first_, bins_);
    const float peak_db = greatest_of(part);
    loops::to_shares(part, peak_db, &tree_[bins_]);
    for (std::size_t end = bins_; end > 1; end = (end + 1) / 2) {
        const auto first = (end + 1) / 2;
        loops::sum_pairs({&tree_[2 * first], 2 * (end - first)}, &tree_[first]);
    }
    // On the power scale each bin holds all that is within the window's noise bandwidth.
    scale_ = std::pow(10.0, peak_db / 10.0) * axis_.step_hz /
             (axis_.unit.ends_with("/Hz") ? 1 : axis_.rbw_hz);
}

}  // namespace spectrad
