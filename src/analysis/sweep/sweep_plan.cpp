#include "analysis/sweep/sweep_plan.h"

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

/// Lays hops over a range.
///
/// A carrier that is just where the radio is tuned cannot be told from its DC offset, and goes with
/// it. So where that offset is removed, hops come in pairs, each of which supplies the bins round
/// the other's tuning. A range that fits beside one tuning needs no pair.
class Layout {
public:
    /// Each hop may supply the `kept` bins round its tuning.
    Layout(std::int64_t kept, std::int64_t fft_size, bool avoids_dc)
        : kept_{kept},
          reach_{std::max<std::int64_t>((kept - 1) / 2, 1)},
          // The widest window's main lobe, or what a radio that tunes in steps may be off by.
          guard_{std::min(std::max<std::int64_t>(4, fft_size / 50), reach_ / 5)},
          // Further out the filter rolls off, which a pair would spare so narrow a range.
          most_beside_{std::min(reach_, fft_size / 3) - guard_},
          avoids_dc_{avoids_dc} {}

    double hops_for(double bins) const {
        if (!avoids_dc_) return std::ceil(bins / static_cast<double>(kept_));
        if (bins <= static_cast<double>(most_beside_)) return 1;
        return 2 * std::ceil(bins / static_cast<double>(3 * reach_ - guard_ + 1));
    }

    /// The hops share the bins evenly, which keeps them all as far from the filter's edges as can
    /// be. Their `center_hz` and `range` are not set.
    std::vector<Hop> hops_over(std::int64_t bins, bool inverted) const {
        const auto count = static_cast<std::int64_t>(hops_for(static_cast<double>(bins)));
        if (avoids_dc_ && count == 1) return {hop_beside(bins, inverted)};
        std::vector<Hop> hops;
        const auto shares = avoids_dc_ ? count / 2 : count;
        for (std::int64_t share = 0; share < shares; ++share) {
            const auto first = bins * share / shares, end = bins * (share + 1) / shares;
            const auto middle = first + (end - first) / 2;
            if (avoids_dc_)
                add_pair(hops, first, end);
            else
                hops.push_back(hop(middle, first, middle, middle, end));
        }
        return hops;
    }

private:
    static Hop hop(std::int64_t center, std::int64_t low_first, std::int64_t low_end,
                   std::int64_t high_first, std::int64_t high_end) {
        const auto part = [](std::int64_t first, std::int64_t end) {
            return Hop::Bins{static_cast<std::uint32_t>(first),
                             static_cast<std::uint32_t>(end - first)};
        };
        return {.center_bin = static_cast<std::int32_t>(center),
                .parts = {part(low_first, low_end), part(high_first, high_end)}};
    }

    /// Above the range for the radio, whose lower limit is the one that ranges tend to touch.
    Hop hop_beside(std::int64_t bins, bool inverted) const {
        const auto below = -guard_ - 1, above = bins + guard_;
        auto beside = inverted ? hop(below, 0, 0, 0, bins) : hop(above, 0, bins, 0, 0);
        beside.to_other_side = static_cast<std::int32_t>(inverted ? above - below : below - above);
        return beside;
    }

    /// They are tuned to about a third and two thirds of the way, and supply four parts in turn.
    void add_pair(std::vector<Hop>& hops, std::int64_t first, std::int64_t end) const {
        const auto span = end - 1 - first;
        const auto apart = std::max((span - 2 * guard_ + 2) / 3, 2 * guard_ + 1);
        const auto low = first + (span - apart) / 2, high = low + apart;
        const auto second = std::max(low - guard_, first), third = (low + high + 1) / 2;
        const auto fourth = std::min(high + guard_ + 1, end);
        hops.push_back(hop(low, first, second, third, fourth));
        hops.push_back(hop(high, second, third, fourth, end));
    }

    std::int64_t kept_;
    std::int64_t reach_;  ///< How far from its tuning a hop's bins may be, on either side.
    std::int64_t guard_;  ///< They are further than this.
    std::int64_t most_beside_;
    bool avoids_dc_;
};

void check_limits(const SweepSettings& settings, double step_hz, const Layout& layout) {
    double bins = 0, hops = 0;
    for (std::size_t index = 0; index < settings.ranges.size(); ++index) {
        const double own = bins_in(settings.ranges, index, step_hz);
        bins += own;
        hops += layout.hops_for(own);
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

}  // namespace

std::uint32_t SweepPlan::total_bins() const {
    std::uint32_t total = 0;
    for (const auto& axis : axes) total += axis.bins;
    return total;
}

std::optional<Mistuning> SweepPlan::mistuning(const Hop& hop, double center_hz) const {
    const auto& axis = axes[hop.range];
    const double error_hz = (center_hz - hop.center_hz) * (inverted ? -1 : 1);
    const double bins = std::round(error_hz / axis.step_hz);
    // What lies just past one edge is still heard, as an alias at the other.
    const std::uint32_t most_bins = cropped_at_edge + 1 + axis.fft_size / 100;
    if (!(std::min(std::abs(bins), std::abs(bins - hop.to_other_side)) <= most_bins))
        return std::nullopt;
    return Mistuning{static_cast<std::int32_t>(bins), error_hz - bins * axis.step_hz};
}

SweepPlan plan_sweep(const SweepSettings& settings, const Conditioning& converter,
                     const Axis& at_zero, std::optional<double> bandwidth_hz) {
    const double passed = std::min(bandwidth_hz.value_or(INFINITY) / at_zero.sample_rate_hz, 1.0);
    const double crop = settings.crop + (1 - passed) * (1 - settings.crop);
    SweepPlan plan{
        .cropped_at_edge = std::min(static_cast<std::uint32_t>(at_zero.fft_size * crop / 2),
                                    (at_zero.fft_size - 1) / 2),
        .interval_s = settings.interval_s,
        .remove_dc = settings.remove_dc,
        .inverted = converter.inverted};
    const Layout layout{at_zero.fft_size - 2 * plan.cropped_at_edge, at_zero.fft_size,
                        settings.remove_dc};
    check_limits(settings, at_zero.step_hz, layout);
    for (std::size_t index = 0; index < settings.ranges.size(); ++index) {
        const auto& range = settings.ranges[index];
        auto& axis = plan.axes.emplace_back(at_zero);
        axis.center_hz = (range.start_hz + range.stop_hz) / 2;
        axis.start_hz = range.start_hz;
        axis.bins = static_cast<std::uint32_t>(bins_in(settings.ranges, index, axis.step_hz));
        for (auto hop : layout.hops_over(axis.bins, converter.inverted)) {
            hop.center_hz = converter.radio_hz(axis.start_hz + hop.center_bin * axis.step_hz);
            hop.range = static_cast<std::uint32_t>(index);
            plan.hops.push_back(hop);
        }
    }
    return plan;
}

}  // namespace spectrad
