#pragma once

#include "tasks/analyze/reference.h"

namespace spectrad::analyze {

/// Returns the exit status. If that is not 0, the cause has been logged, and nothing is written.
int run(const Request& request);

/// By its content, or else by its name.
bool is_log(const RecordingRequest& request, Input& input);

/// A message about a recording, with this command's flags in place of the config's keys.
std::string naming_flags(std::string message);

// `input` is the request's first file. Both write the results, and leave it to the caller to
// commit them. They return the exit status; if that is not 0, the cause has been logged.
int analyze_recording(const Request& request, Input& input, Reference& reference, Results& results);
int analyze_logs(const Request& request, Input& input, Reference& reference, Results& results);

/// Each bin's mean over all of a log. Throws InputError.
LevelTable mean_of_log(const Request& request, Input& input, const Results& results);

}  // namespace spectrad::analyze
