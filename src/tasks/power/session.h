#pragma once

#include "station/preparation.h"
#include "tasks/power/interval_output.h"
#include "tasks/power/survey_file.h"

namespace spectrad::power {

/// Runs the sweeps until `-1`, `-e` or a signal ends them, and ends the process.
[[noreturn]] void run_session(PreparedPipeline prepared, const ComputeSettings& compute,
                              const IntervalOutput::Settings& settings,
                              const std::shared_ptr<SurveyFile>& destination);

}  // namespace spectrad::power
