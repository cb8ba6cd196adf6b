#pragma once

#include <functional>

#include "engine/engine.h"

namespace spectrad::diagnosis {

struct Measurement {
    double msamples_per_s = 0;
    double cpu_share = 0;  ///< Processor time over real time, at that rate: 1 is one core.
    double latency_s = 0;  ///< The median time for one spectrum, on an idle engine.
    double error_db = 0;   ///< The worst against float64, within 60 dB of the peak.

    double msamples_per_cpu_s() const { return msamples_per_s / cpu_share; }
};

/// Warms an idle engine up for half of `seconds`, then times it for `seconds`. Its job must be for
/// cu8 without overlap. `progress` gets a fraction. Throws if the engine fails or hands over.
Measurement measure(Engine& engine, double seconds, const std::function<void(double)>& progress);

}  // namespace spectrad::diagnosis
