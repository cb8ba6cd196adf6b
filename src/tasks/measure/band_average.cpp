#include "tasks/measure/band_average.h"

#include <fmt/core.h>

#include "core/units.h"
#include "tasks/analyze/results.h"

namespace spectrad::measure {
namespace {

/// In a narrower band, the window spreads over 0.1 dB of a carrier near its middle to the outside.
constexpr double fewest_rbws = 3;

std::string problem_with(const Question& question, const Axis& axis) {
    const auto covered = [&] { return in_words(grid_of(axis).edges()); };
    if (!covers(axis, question.band()))
        return fmt::format("cover {}, and not all of the band, {}", covered(),
                           in_words(question.band()));
    if (!(axis.rbw_hz > 0)) return "do not tell their resolution bandwidth";
    if (question.width_hz < fewest_rbws * axis.rbw_hz)
        return fmt::format(
            "are too coarse: the band must be at least {} times their resolution bandwidth of {}",
            fewest_rbws, analyze::rounded_hz(axis.rbw_hz));
    if (!question.mask) return {};
    const auto& mask = *question.mask;
    const FrequencyRange masked{question.center_hz + mask.lowest_hz(),
                                question.center_hz + mask.highest_hz()};
    if (!covers(axis, masked))
        return fmt::format("cover {}, and not all of the mask, whose offsets reach from {}",
                           covered(), in_words(masked));
    const auto without_hz = [](std::string_view unit) { return unit.substr(0, unit.find('/')); };
    if (!mask.is_relative() && without_hz(mask.unit) != without_hz(axis.unit))
        return fmt::format("are in {}, and the mask in {}", axis.unit, mask.unit);
    return {};
}

}  // namespace

bool Suitability::admits(const Question& question, const Axis& axis) {
    auto problem = problem_with(question, axis);
    if (problem.empty()) return true;
    const auto edges = grid_of(axis).edges();
    const double distance_hz =
        std::max(edges.start_hz - question.center_hz, question.center_hz - edges.stop_hz);
    if (distance_hz < distance_hz_) {
        distance_hz_ = distance_hz;
        problem_ = std::move(problem);
    }
    return false;
}

void BandAverage::add(const Spectra& spectra) {
    const auto& spectrum = spectra.ranges.front();
    if (empty()) {
        axis_ = spectrum.axis;
        bins_.resize(axis_.bins);
    }
    if (grid_of(spectrum.axis) != grid_of(axis_) || spectrum.axis.rbw_hz != axis_.rbw_hz ||
        spectrum.axis.unit != axis_.unit)
        throw InputError{fmt::format(
            "the tuning or the FFT changed after {}; measure a time in which it stays the same",
            format_duration(duration_s_))};
    const auto levels = spectrum.levels(Trace::mean);
    for (std::size_t bin = 0; bin < bins_.size(); ++bin)
        if (levels[bin] != absent)
            bins_[bin].add(levels[bin], levels[bin], static_cast<double>(spectra.frames));
    duration_s_ += spectra.duration_s;
}

std::vector<double> BandAverage::densities() const {
    const double per_hz = axis_.unit.ends_with("/Hz") ? 1 : 1 / axis_.rbw_hz;
    std::vector<double> densities;
    densities.reserve(bins_.size());
    for (const auto& bin : bins_) densities.push_back(std::pow(10, bin.mean_db() / 10.) * per_hz);
    return densities;
}

}  // namespace spectrad::measure
