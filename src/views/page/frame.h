#pragma once

#include <string>

#include "core/clock.h"
#include "views/curve.h"

namespace spectrad::web {

/// One trace of one or more successive spectra, or whole sweeps, merged by maximum.
struct Frame {
    std::vector<Curve> bands;
    Axis axis;                   ///< Of the first band.
    std::int64_t time_ns = 0;    ///< Of the first spectrum.
    std::uint64_t sequence = 0;  ///< Likewise.
    std::uint64_t spectra = 0;   ///< How many sequence numbers it covers.
    double length_s = 0;         ///< From `time_ns` to the end of the last spectrum.
    bool swept = false;
    bool follows_gap = false;  ///< Some samples before it, or in it, are in no spectrum.
    double period_s = 0;       ///< How long one spectrum or sweep takes.
    SteadyClock::time_point begun = SteadyClock::now();
    std::string run;

    /// Maxima add up to no true power, so unless `bands` is one spectrum's mean, this is the mean
    /// of the last, where the pipeline makes one.
    std::vector<Curve> last_mean;
    bool is_one_mean = false;

    std::span<const Curve> true_mean() const { return is_one_mean ? bands : last_mean; }
    std::size_t bytes() const noexcept { return bytes_of(bands) + bytes_of(last_mean); }
};

}  // namespace spectrad::web
