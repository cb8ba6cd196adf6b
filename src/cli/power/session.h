#pragma once

#include "cli/power/destination.h"
#include "cli/power/interval_output.h"
#include "station/preparation.h"

namespace spectrad::cli::power {

/// Runs the sweeps until `-1`, `-e` or a signal ends them, and ends the process.
[[noreturn]] void run_session(PreparedPipeline prepared, const ComputeSettings& compute,
                              const IntervalOutput::Settings& settings,
                              const std::shared_ptr<Destination>& destination);

}  // namespace spectrad::cli::power
