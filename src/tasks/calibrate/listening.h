#pragma once

#include "config/config.h"

namespace spectrad::calibrate {

/// A source's mean spectrum in dBFS, for each of several stretches of time.
struct Hearing {
    Axis axis;
    std::vector<std::vector<float>> stretches;
    std::uint64_t frames = 0;
    double clipped_fraction = 0;
};

/// Runs the pipeline's source with its `fft` for about that long. It neither sweeps nor calibrates.
/// Throws if the source cannot be had, or is lost.
Hearing listen_to(config::PipelineConfig pipeline, const CpuSettings& cpu, double duration_s);

}  // namespace spectrad::calibrate
