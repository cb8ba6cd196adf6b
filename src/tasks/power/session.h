#pragma once

#include "station/preparation.h"
#include "tasks/power/schedule.h"

namespace spectrad::power {

/// Runs the sweeps until `-1`, `-e` or a signal ends them, and ends the process.
[[noreturn]] void run_session(PreparedPipeline prepared, const ComputeSettings& compute,
                              const Request& request, const Schedule& schedule);

}  // namespace spectrad::power
