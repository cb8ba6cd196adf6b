#pragma once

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
    bool swept = false;
    bool follows_gap = false;  ///< Some samples before it, or in it, are in no spectrum.
    double period_s = 0;       ///< How long one spectrum or sweep takes.
    SteadyClock::time_point begun = SteadyClock::now();
};

}  // namespace spectrad::web
