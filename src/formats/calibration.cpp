#include "formats/calibration.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/errors.h"
#include "core/units.h"

namespace spectrad {
namespace {

std::string spelled(GainKey gain) { return gain ? fmt::format("{:g} dB", *gain) : "none"; }

template <class Items>
InputError lack_of(std::string_view what, GainKey gain, const Items& items) {
    std::set<GainKey> gains;
    for (const auto& item : items) gains.insert(item.gain_db);
    std::vector<std::string> names(gains.size());
    std::ranges::transform(gains, names.begin(), spelled);
    return InputError{fmt::format("the calibration has no {} for {}; its gains are: {}", what,
                                  gain ? "a gain of " + spelled(gain) : "a source without a 'gain'",
                                  fmt::join(names, ", "))};
}

}  // namespace

bool same_gain(GainKey a, GainKey b) { return a && b ? std::abs(*a - *b) < 0.005 : !a && !b; }

double Baseline::at(double position) const {
    const std::size_t middle = shape_db.size() / 2;
    const auto points = static_cast<double>(shape_db.size());
    const double index =
        std::clamp(position * points + static_cast<double>(middle), 0.0, points - 1);
    const auto below = static_cast<std::size_t>(index);
    const auto above = std::min(below + 1, shape_db.size() - 1);
    return shape_db[below] +
           (shape_db[above] - shape_db[below]) * (index - static_cast<double>(below));
}

const Baseline* Calibration::baseline_for(GainKey gain) const {
    const auto found = std::ranges::find_if(
        baselines, [&](const Baseline& baseline) { return same_gain(baseline.gain_db, gain); });
    return found == baselines.end() ? nullptr : &*found;
}

void Calibration::require_rate(double rate_hz) const {
    if (sample_rate_hz && std::abs(rate_hz / *sample_rate_hz - 1) > 2e-3)
        throw InputError{fmt::format("the calibration was made at {}, but the source gives {}",
                                     format_si(*sample_rate_hz, "S/s"), format_si(rate_hz, "S/s"))};
}

void Calibration::require_tuning(double center_hz, double rate_hz, GainKey gain) const {
    if (!baselines.empty() && !baseline_for(gain)) throw lack_of("baseline", gain, baselines);
    if (table.empty()) {
        if (offset_db && !same_gain(gain, gain_db))
            throw InputError{fmt::format(
                "the calibration's 'offset' holds only for the config's gain ({}), not for {}; "
                "a 'table' can cover several",
                spelled(gain_db), spelled(gain))};
        return;
    }
    double lowest_hz = INFINITY, highest_hz = -INFINITY;
    for (const auto& entry : table) {
        if (!same_gain(entry.gain_db, gain)) continue;
        lowest_hz = std::min(lowest_hz, entry.frequency_hz);
        highest_hz = std::max(highest_hz, entry.frequency_hz);
    }
    if (lowest_hz > highest_hz) throw lack_of("entry", gain, table);
    if (center_hz < lowest_hz - rate_hz || center_hz > highest_hz + rate_hz)
        throw InputError{fmt::format(
            "the calibration does not reach {}: {}its entries cover {} to {}",
            format_si(center_hz, "Hz"), gain ? "at a gain of " + spelled(gain) + " " : "",
            format_si(lowest_hz - rate_hz, "Hz"), format_si(highest_hz + rate_hz, "Hz"))};
}

}  // namespace spectrad
