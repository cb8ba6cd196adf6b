#pragma once

#include "tasks/analyze/results.h"

namespace spectrad::analyze {

/// Returns the exit status. If that is not 0, the cause has been logged, and nothing is written.
int run(const Request& request);

/// A message about a recording, with this command's flags in place of the config's keys.
std::string naming_flags(std::string message);

// `input` is the request's first file. Both write the results, and leave it to the caller to
// commit them.

/// Returns the exit status. If that is not 0, the cause has been logged.
int analyze_recording(const Request& request, Input& input, Results& results);

void analyze_logs(const Request& request, Input& input, Results& results);

}  // namespace spectrad::analyze
