#include "core/joining.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "core/grid.h"
#include "core/maxima.h"

namespace spectrad {

bool SpectraSum::fits(const Spectra& spectra) const {
    return spectra.gain == sum_.gain &&
           std::ranges::equal(spectra.ranges, sum_.ranges, {}, &Spectrum::axis, &Spectrum::axis);
}

void SpectraSum::begin_with(const Spectra& spectra) {
    sum_ = {static_cast<const Heading&>(spectra), only_ ? std::vector{*only_} : spectra.traces, {}};
    for (const auto& range : spectra.ranges) {
        sum_.ranges.push_back({range.axis, range.first_sample, {}});
        for (const auto trace : sum_.traces) {
            const auto levels = range.levels(trace);
            sum_.ranges.back().levels(trace).assign(levels.begin(), levels.end());
        }
    }
}

void SpectraSum::add_energy(const Spectra& spectra) {
    constexpr double per_db = std::numbers::ln10 / 10;
    const auto frames = static_cast<double>(spectra.frames);
    energies_.resize(spectra.ranges.size());
    for (std::size_t i = 0; i < energies_.size(); ++i) {
        const auto levels = spectra.ranges[i].levels(Trace::mean);
        energies_[i].resize(levels.size());
        for (std::size_t bin = 0; bin < levels.size(); ++bin)
            energies_[i][bin] += frames * std::exp(per_db * levels[bin]);
    }
}

void SpectraSum::add(const Spectra& spectra) {
    if (empty()) return begin_with(spectra);
    if (!sum_.ranges.front().levels(Trace::mean).empty()) {
        if (energies_.empty()) add_energy(sum_);
        add_energy(spectra);
    }
    for (std::size_t i = 0; i < sum_.ranges.size(); ++i) {
        raise_to(sum_.ranges[i].levels(Trace::max), spectra.ranges[i].levels(Trace::max));
        lower_to(sum_.ranges[i].levels(Trace::min), spectra.ranges[i].levels(Trace::min));
    }
    sum_.duration_s += spectra.duration_s;
    sum_.frames += spectra.frames;
    sum_.lost_samples += spectra.lost_samples;
}

Spectra SpectraSum::take() {
    const auto level_of = [frames = static_cast<double>(sum_.frames)](double energy) {
        return static_cast<float>(10 * std::log10(energy / frames));
    };
    for (std::size_t i = 0; i < energies_.size(); ++i)
        std::ranges::transform(energies_[i], sum_.ranges[i].levels(Trace::mean).begin(), level_of);
    energies_.clear();
    return std::exchange(sum_, {});
}

Spectrum coarsened(const Spectrum& fine, std::uint32_t joined) {
    Spectrum coarse{fine.axis, fine.first_sample, {}};
    const auto grid = grid_of(fine.axis).coarser(joined);
    coarse.axis.start_hz = grid.start_hz;
    coarse.axis.step_hz = grid.step_hz;
    coarse.axis.bins = grid.bins;
    for (const auto& trace : trace_names)
        coarse.levels(trace.value) = greatest_of_runs(fine.levels(trace.value), joined);
    return coarse;
}

}  // namespace spectrad
