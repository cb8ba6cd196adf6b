#include "pipeline/sweep/sweep_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/errors.h"
#include "core/units.h"

namespace spectrad {
namespace {

/// They reach the range's stop, but never the start of the next.
double bins_in(std::span<const FrequencyRange> ranges, std::size_t index, double step_hz) {
    const auto steps_to = [&](double hz) {
        constexpr double rounding = 1e-6;
        return std::ceil((hz - ranges[index].start_hz) / step_hz - rounding);
    };
    double bins = steps_to(ranges[index].stop_hz) + 1;
    if (index + 1 < ranges.size()) bins = std::min(bins, steps_to(ranges[index + 1].start_hz));
    return std::max(bins, 1.0);
}

void check_limits(const SweepSettings& settings, double step_hz, std::uint32_t kept) {
    double bins = 0, hops = 0;
    for (std::size_t index = 0; index < settings.ranges.size(); ++index) {
        const double own = bins_in(settings.ranges, index, step_hz);
        bins += own;
        hops += std::ceil(own / kept);
    }
    if (bins > most_sweep_bins)
        throw InputError{fmt::format(
            "the sweep would have {:.0f} bins of {}, and the limit is {}; take wider bins or "
            "narrower ranges",
            bins, format_si(step_hz, "Hz"), most_sweep_bins)};
    if (hops > most_sweep_hops)
        throw InputError{fmt::format(
            "the sweep would have {:.0f} hops, and the limit is {}; raise the sample rate, or take "
            "narrower ranges",
            hops, most_sweep_hops)};
}

/// A carrier that is exactly where the radio is tuned cannot be told from its DC offset. So of the
/// bins within `leeway` of `middle`, this takes the one least likely to have a carrier: they sit on
/// the channel raster, and users put theirs in the middle of a range.
std::int64_t quiet_bin(const Axis& axis, std::int64_t middle, std::int64_t leeway) {
    constexpr double raster_hz = 12'500;
    const auto clearance_hz = [&](std::int64_t bin) {
        const double hz = axis.start_hz + static_cast<double>(bin) * axis.step_hz;
        return std::min(std::abs(std::remainder(hz, raster_hz)), std::abs(hz - axis.center_hz));
    };
    const auto stride = std::max<std::int64_t>(std::llround(1000 / axis.step_hz), 1);
    auto best = middle;
    for (const int strides : {1, -1, 2, -2, 3, -3, 4, -4}) {
        const auto bin = middle + std::clamp(strides * stride, -leeway, leeway);
        if (clearance_hz(bin) > clearance_hz(best)) best = bin;
    }
    return best;
}

/// The hops share the bins evenly, which keeps them all as far from the filter's edges as can be,
/// and the radio inside the range.
void add_hops(SweepPlan& plan, std::uint32_t kept, double radio_offset_hz) {
    const auto& axis = plan.axes.back();
    const std::int64_t bins = axis.bins, hops = (bins + kept - 1) / kept;
    for (std::int64_t hop = 0; hop < hops; ++hop) {
        const auto first = bins * hop / hops, count = bins * (hop + 1) / hops - first;
        const auto leeway = std::min((kept - count) / 2, count / 4);
        const auto center = quiet_bin(axis, first + count / 2, leeway);
        plan.hops.push_back(
            {.center_hz =
                 axis.start_hz + static_cast<double>(center) * axis.step_hz - radio_offset_hz,
             .range = static_cast<std::uint32_t>(plan.axes.size() - 1),
             .first_bin = static_cast<std::uint32_t>(first),
             .bins = static_cast<std::uint32_t>(count),
             .first_fft_bin = static_cast<std::uint32_t>(axis.fft_size / 2 - (center - first))});
    }
}

}  // namespace

std::uint32_t SweepPlan::total_bins() const {
    std::uint32_t total = 0;
    for (const auto& axis : axes) total += axis.bins;
    return total;
}

std::optional<Mistuning> SweepPlan::mistuning(const Hop& hop, double center_hz) const {
    const auto& axis = axes[hop.range];
    const double error_hz = center_hz - hop.center_hz, bins = std::round(error_hz / axis.step_hz);
    // What lies just past one edge is still heard, as an alias at the other.
    const std::uint32_t most_bins = cropped_at_edge + 1 + axis.fft_size / 100;
    if (!(std::abs(bins) <= most_bins)) return std::nullopt;
    return Mistuning{static_cast<std::int32_t>(bins), error_hz - bins * axis.step_hz};
}

SweepPlan plan_sweep(const SweepSettings& settings, const Axis& at_zero) {
    SweepPlan plan{
        .cropped_at_edge = static_cast<std::uint32_t>(at_zero.fft_size * settings.crop / 2),
        .interval_s = settings.interval_s,
        .remove_dc = settings.remove_dc};
    const std::uint32_t kept = at_zero.fft_size - 2 * plan.cropped_at_edge;
    check_limits(settings, at_zero.step_hz, kept);
    for (std::size_t index = 0; index < settings.ranges.size(); ++index) {
        const auto& range = settings.ranges[index];
        auto& axis = plan.axes.emplace_back(at_zero);
        axis.center_hz = (range.start_hz + range.stop_hz) / 2;
        axis.start_hz = range.start_hz;
        axis.bins = static_cast<std::uint32_t>(bins_in(settings.ranges, index, axis.step_hz));
        add_hops(plan, kept, at_zero.center_hz);
    }
    return plan;
}

}  // namespace spectrad
