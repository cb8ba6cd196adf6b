#pragma once

#include "config/config.h"

namespace spectrad::calibrate {

/// For a tone if it has both a frequency and a level, and else for a baseline.
struct Request {
    config::PipelineConfig pipeline;
    CpuSettings cpu;
    GainKey gain_db;
    std::optional<double> frequency_hz, level_dbm, duration_s;
    std::filesystem::path output;
};

/// Measures, and adds the result to the calibration file. Returns what to tell the user.
std::string run(const Request& request);

}  // namespace spectrad::calibrate
