#include "observers/alarms/gauges.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/grid.h"
#include "core/units.h"
#include "observers/loops.h"

namespace spectrad {
namespace {

/// No level is over it.
constexpr float unknown = 1e6;

/// A finer table has a point at each bin too, but its levels are those of a narrower filter.
std::vector<float> aligned(const Reference& reference, const Axis& axis) {
    std::vector<float> levels(axis.bins, unknown);
    const auto& hz = reference.hz;
    const double slack_hz = axis.step_hz / 4;
    for (auto at = std::ranges::lower_bound(hz, axis.start_hz - slack_hz); at != hz.end(); ++at) {
        const double bin = std::round((*at - axis.start_hz) / axis.step_hz);
        if (bin >= axis.bins) break;
        const auto is_neighbour = [&](double other) {
            return std::abs(std::abs(other - *at) - axis.step_hz) < axis.step_hz / 50;
        };
        if (std::abs(axis.start_hz + bin * axis.step_hz - *at) <= slack_hz &&
            ((at != hz.begin() && is_neighbour(at[-1])) ||
             (at + 1 != hz.end() && is_neighbour(at[1]))))
            levels[static_cast<std::size_t>(bin)] = reference.db[at - hz.begin()];
    }
    return levels;
}

}  // namespace

AlarmGauges::AlarmGauges(std::span<const AlarmSettings> alarms, std::vector<Axis> axes)
    : axes_{std::move(axes)}, powers_{axes_.begin(), axes_.end()} {
    const FrequencyRange whole{grid_of(axes_.front()).edges().start_hz,
                               grid_of(axes_.back()).edges().stop_hz};
    for (const auto& alarm : alarms) {
        auto& gauge = gauges_.emplace_back(Gauge{alarm.span.value_or(whole)});
        if (alarm.span && !covers(axes_, gauge.span)) {
            gauge.problem =
                fmt::format("its range, {}, is not all within {}, {}", in_words(gauge.span),
                            axes_.size() > 1 ? "the sweep's ranges" : "the band", in_words(whole));
        } else if (alarm.reference) {
            place_reference(alarm, gauge);
        } else {
            for (std::size_t range = 0; range < axes_.size(); ++range)
                if (const auto part = part_on(axes_[range], gauge.span))
                    gauge.parts.push_back({range, powers_[range].add(*part)});
        }
    }
}

void AlarmGauges::place_reference(const AlarmSettings& alarm, Gauge& gauge) {
    const auto& reference = *alarm.reference;
    const auto& axis = axes_.front();
    if (reference.unit != "dB" && reference.unit != axis.unit) {
        gauge.problem = fmt::format("its reference is in {}, and the spectra are in {}",
                                    reference.unit, axis.unit);
        return;
    }
    auto& levels = references_[&reference];
    for (auto range = levels.size(); range < axes_.size(); ++range)
        levels.push_back(aligned(reference, axes_[range]));
    gauge.reference = &levels;

    std::ptrdiff_t bins = 0, lacking = 0;
    for (std::size_t range = 0; range < axes_.size(); ++range) {
        const auto part = part_on(axes_[range], gauge.span);
        if (!part) continue;
        const auto span = BandPower{axes_[range]}.add(*part);
        gauge.parts.push_back({range, span});
        bins += span.last + 1 - span.first;
        lacking += std::count(&levels[range][span.first], &levels[range][span.last] + 1, unknown);
    }
    // A log leaves out a bin or two at the ends.
    if (lacking <= bins / 100 + 2 && lacking < bins) return;
    gauge.problem = fmt::format(
        "its reference lacks {} of the {} bins of {} from {}: it has bins of {} from {}. Make it "
        "with the same tuning and FFT, or give a range that it covers",
        lacking, bins, format_si(axis.step_hz, "Hz"), in_words(gauge.span),
        format_si(reference.hz[1] - reference.hz[0], "Hz"),
        in_words(FrequencyRange{reference.hz.front(), reference.hz.back()}));
}

void AlarmGauges::take(const Spectra& spectra) {
    for (std::size_t range = 0; range < axes_.size(); ++range)
        powers_[range].take(spectra.ranges[range].levels(Trace::mean));
}

double AlarmGauges::reading(std::size_t alarm, const Spectra& spectra) const noexcept {
    const auto& gauge = gauges_[alarm];
    if (!gauge.reference) {
        double power = 0;
        for (const auto& [range, bins] : gauge.parts) power += powers_[range].in(bins);
        return power;
    }
    float over_db = -unknown;
    for (const auto& [range, bins] : gauge.parts) {
        const auto levels = spectra.ranges[range].levels(Trace::mean);
        over_db = std::max(
            over_db, loops::greatest_excess(levels.subspan(bins.first, bins.last + 1 - bins.first),
                                            &(*gauge.reference)[range][bins.first]));
    }
    return std::pow(10.0, over_db / 10.0);
}

}  // namespace spectrad
