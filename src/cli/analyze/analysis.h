#pragma once

#include "cli/analyze/results.h"

namespace spectrad::cli::analyze {

// `input` is the request's first file. Both write the results, and leave it to the caller to
// commit them.

/// Returns the exit status. If that is not 0, the cause has been logged.
int analyze_recording(const Request& request, Input& input, Results& results);

void analyze_logs(const Request& request, Input& input, Results& results);

}  // namespace spectrad::cli::analyze
