#pragma once

#include "sinks/logs/record.h"
#include "tasks/power/request.h"

namespace spectrad::power {

struct Resolution {
    double rate_hz = 0;
    double fft_bin_hz = 0;
    /// The width of the bins that are written, if they are too wide for an FFT to make.
    std::optional<double> joined_bin_hz;
};

/// Without `-r`, the bins are those that rtl_power takes for the widest of the ranges, at a rate
/// that a stick can keep up.
/// Throws InputError.
Resolution choose_resolution(const Request& request);

/// Bins of `width_hz` that lie side by side from the band's lower end, each with all the power in
/// it. `fine` covers the band, and its bins each hear `noise_bins` times their own width.
logs::Row join_bins(const logs::Row& fine, const Band& band, double width_hz, double noise_bins);

/// As rtl_power writes its widest bins: a row for each, with its edges and its level twice. In one
/// long row, QSpectrumAnalyzer would draw them over a bin too high; and heatmap.py needs two
/// values.
std::string row_for_each_bin(logs::Stamp stamp, const logs::Row& joined);

}  // namespace spectrad::power
