#include "tasks/calibrate/measurements.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/units.h"

namespace spectrad::calibrate {
namespace {

double hz_of(const Axis& axis, std::size_t bin) {
    return axis.start_hz + static_cast<double>(bin) * axis.step_hz;
}

double median_of(std::vector<double> values) {
    std::ranges::sort(values);
    return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

std::vector<double> levels_of(const Hearing& hearing, std::size_t bin) {
    std::vector<double> levels;
    levels.reserve(hearing.stretches.size());
    for (const auto& stretch : hearing.stretches) levels.push_back(stretch[bin]);
    return levels;
}

/// The median over time, which a burst does not move.
std::vector<double> usual_spectrum(const Hearing& hearing) {
    if (hearing.clipped_fraction > 1e-4)
        throw InputError{
            fmt::format("{:.2g}% of the samples were clipped; lower the level or the gain",
                        100 * hearing.clipped_fraction)};
    std::vector<double> spectrum(hearing.axis.bins);
    for (std::size_t bin = 0; bin < spectrum.size(); ++bin)
        spectrum[bin] = median_of(levels_of(hearing, bin));
    return spectrum;
}

double median_near(const std::vector<double>& values, std::size_t at, std::size_t reach) {
    reach = std::min({reach, at, values.size() - 1 - at});
    const auto near = std::span{values}.subspan(at - reach, 2 * reach + 1);
    return median_of({near.begin(), near.end()});
}

/// The DC spike and the radio's spurs are not its response. A running median leaves them out, and
/// follows the filter's slopes exactly.
std::vector<double> without_spurs(const std::vector<double>& spectrum) {
    std::vector<double> smooth(spectrum.size());
    for (std::size_t bin = 0; bin < smooth.size(); ++bin)
        smooth[bin] = median_near(spectrum, bin, 7);
    return smooth;
}

/// On a slope the median keeps each point's own noise. A parabola through its neighbours averages
/// that out, and does not round the filter's shoulders off as their mean would.
std::vector<double> steadied(const std::vector<double>& shape) {
    std::vector<double> fitted(shape.size());
    for (std::size_t bin = 0; bin < shape.size(); ++bin) {
        const auto reach = std::min<std::size_t>({6, bin, shape.size() - 1 - bin});
        double sum = 0, weights = 0;
        for (auto near = bin - reach; near <= bin + reach; ++near) {
            const double distance = static_cast<double>(near) - static_cast<double>(bin);
            const double weight =
                static_cast<double>(3 * reach * (reach + 1)) - 1 - 5 * distance * distance;
            sum += weight * shape[near];
            weights += weight;
        }
        fitted[bin] = sum / weights;
    }
    return fitted;
}

/// No receiver's response has a hill or a step in its passband, and a transmitter's spectrum has.
void require_noise(const std::vector<double>& shape, const Axis& axis) {
    constexpr double tallest_hill_db = 1.5, widest_span_db = 4;
    const auto middle = std::span{shape}.subspan(shape.size() / 4, shape.size() / 2);
    const auto [lowest, highest] = std::ranges::minmax_element(middle);
    auto suspect = static_cast<std::size_t>(&*highest - shape.data());
    bool uneven = *highest - *lowest > widest_span_db;
    for (std::size_t bin = 0; bin < shape.size() && !uneven; ++bin) {
        // A zero-IF receiver's own noise does rise round its tuning.
        const bool central = bin > shape.size() * 15 / 32 && bin < shape.size() * 17 / 32;
        uneven =
            !central && shape[bin] - median_near(shape, bin, shape.size() / 8) > tallest_hill_db;
        suspect = bin;
    }
    if (uneven)
        throw InputError{fmt::format(
            "this is not noise alone: something stands out near {}. Take the antenna off, or name "
            "a quiet --frequency",
            format_si(std::round(hz_of(axis, suspect) / 1e3) * 1e3, "Hz"))};
}

}  // namespace

std::vector<double> passband_in(const Hearing& hearing) {
    constexpr std::uint64_t least_frames = 4000;
    constexpr double silence_db = -190;
    if (hearing.axis.bins != hearing.axis.fft_size)
        throw InputError{"a baseline needs I/Q samples, and these are real"};
    if (hearing.frames < least_frames)
        throw InputError{
            fmt::format("{} frames of noise are too few for a steady baseline, which takes {}; "
                        "listen for longer",
                        hearing.frames, least_frames)};
    auto shape = steadied(without_spurs(usual_spectrum(hearing)));
    const auto middle = std::span{shape}.subspan(shape.size() * 3 / 8, shape.size() / 4);
    const double level_db =
        std::accumulate(middle.begin(), middle.end(), 0.0) / static_cast<double>(middle.size());
    if (level_db < silence_db) throw InputError{"the source gives no noise; raise the gain"};
    require_noise(shape, hearing.axis);
    for (auto& db : shape) db = std::max(db - level_db, -200.0);
    return shape;
}

bool is_measurable(double position) {
    return std::abs(position) >= 0.01 && std::abs(position) <= 0.4;
}

Tone tone_in(const Hearing& hearing, double frequency_hz) {
    constexpr double least_height_db = 25, most_wander_db = 0.5, crystal_error = 100e-6;
    const auto& axis = hearing.axis;
    const auto spectrum = usual_spectrum(hearing);
    const double reach_hz = std::abs(frequency_hz) * crystal_error + 2 * axis.step_hz;
    std::optional<std::size_t> peak;
    for (std::size_t bin = 0; bin < spectrum.size(); ++bin)
        if (std::abs(hz_of(axis, bin) - frequency_hz) <= reach_hz &&
            is_measurable((hz_of(axis, bin) - axis.center_hz) / axis.sample_rate_hz) &&
            (!peak || spectrum[bin] > spectrum[*peak]))
            peak = bin;
    const auto wanted = format_si(frequency_hz, "Hz");
    if (!peak)
        throw InputError{fmt::format(
            "a tone at {} cannot be measured with the source at {}: it must be from 1% to 40% of "
            "the sample rate away",
            wanted, format_si(axis.center_hz, "Hz"))};

    const double level_db = spectrum[*peak];
    const auto around = std::span{spectrum}.subspan(*peak - std::min<std::size_t>(*peak, 1), 3);
    // A bin on the flank of a tone that is further off is high too, but is no peak.
    if (level_db - median_near(spectrum, *peak, 64) < least_height_db ||
        std::ranges::max(around) > level_db + 0.01)
        throw InputError{
            fmt::format("there is no tone within {} of {} that is {} dB over the noise",
                        format_si(std::round(reach_hz), "Hz"), wanted, least_height_db)};
    // Floats can hide it: a filter after the converter leaves no rail to find.
    if (level_db > -0.1)
        throw InputError{fmt::format(
            "the tone at {} reaches full scale, and may be clipped; lower the level or the gain",
            wanted)};
    const auto [least_db, most_db] = std::ranges::minmax(levels_of(hearing, *peak));
    if (most_db - least_db > most_wander_db)
        throw InputError{fmt::format("the tone at {} is not steady: its level moved by {:.1f} dB",
                                     wanted, most_db - least_db)};
    return {hz_of(axis, *peak), level_db};
}

}  // namespace spectrad::calibrate
