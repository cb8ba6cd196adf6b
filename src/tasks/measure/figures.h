#pragma once

#include "tasks/measure/band_average.h"

namespace spectrad::measure {

/// The answer to a Question. What was not asked for, or cannot be known, is NaN.
struct Figures {
    std::string_view unit;  ///< Of powers: never one per hertz.
    double rbw_hz = 0, duration_s = 0;
    double power_db = 0;
    double peak_db = 0, peak_hz = 0;  ///< The most power in one `rbw_hz`.
    double center_hz = 0;
    double occupied_bandwidth_hz = NAN;
    double lower_dbc = NAN, upper_dbc = NAN;
    double mask_margin_db = NAN, mask_worst_hz = NAN;

    bool breaks_mask() const { return mask_margin_db < 0; }
};

/// Throws InputError if a bin that is needed has no level, or the mask judges none.
Figures figures_of(const Question& question, const BandAverage& average);

}  // namespace spectrad::measure
