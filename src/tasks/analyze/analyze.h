#pragma once

#include "tasks/analyze/archive.h"

namespace spectrad::analyze {

/// Returns the exit status. If that is not 0, the cause has been logged, and nothing is written.
int run(const Request& request);

/// A message about a recording, with this command's flags in place of the config's keys.
std::string naming_flags(std::string message);

// `input` is the request's first file. These write the results, and leave it to the caller to
// commit them. An exit status that is not 0 has had its cause logged.
int analyze_recording(const Request& request, Input& input, Reference& reference, Results& results);
void list_logged_signals(const Request& request, Input& input, const Results& results);
void list_history_signals(const Request& request, const Input& input, const Results& results);

}  // namespace spectrad::analyze
