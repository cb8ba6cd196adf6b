#pragma once

#include "tasks/power/request.h"

namespace spectrad::power {

/// How the radio goes through a request's bands.
struct Schedule {
    double rate_hz = 0;
    double fft_bin_hz = 0;
    /// The width of the bins that are written, if they are too wide for an FFT to make.
    std::optional<double> joined_bin_hz;
    std::vector<FrequencyRange> ranges;  ///< What is swept for each band.
    std::uint64_t passes = 1;            ///< In an interval.
    double hop_samples = 0;              ///< From one retune to the next.
};

/// Without `-r`, the bins are those that rtl_power takes for the widest of the ranges, at a rate
/// that a stick can keep up. A radio that has `only_rates_hz` gets the least of them that is no
/// lower. Throws InputError.
Schedule schedule_for(Request request, const std::vector<double>& only_rates_hz);

}  // namespace spectrad::power
