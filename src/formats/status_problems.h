#pragma once

#include "core/status.h"

namespace spectrad {

/// What is wrong with a pipeline that has failed, has stalled or is without its source, or whose
/// spectra are wrong, missing or not being stored.
std::optional<std::string> problem_of(const Status& status);

// Its two parts.
std::optional<std::string> state_problem(const Status& status);
std::vector<std::string> data_problems(const Status& status);

}  // namespace spectrad
