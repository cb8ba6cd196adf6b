#pragma once

#include "core/raster.h"
#include "tasks/analyze/request.h"

namespace spectrad::occupancy {

inline constexpr std::size_t most_channels = 4096;

/// What report's command line asks for.
struct Request : analyze::Request {
    std::optional<Raster> raster;
    std::optional<double> threshold_db;  ///< Over the noise floor.
    std::optional<double> above_db;      ///< A level, in place of that.
    int integration_s = 900;             ///< An hour is a whole number of them.
};

/// Writes the report. Throws InputError.
void run(const Request& request);

}  // namespace spectrad::occupancy
