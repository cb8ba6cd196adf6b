#pragma once

#include "tasks/measure/figures.h"

namespace spectrad::measure {

struct Outcome {
    int status = 0;  ///< If it is not 0, the cause has been logged, and there are no figures.
    Figures figures;
    std::string pipeline, node;  ///< That were listened to.
};

/// Throws InputError for bad input, and std::runtime_error if a daemon's spectra do not come.
Outcome run(const Request& request);

/// run(), for an endpoint.
Outcome listen(const Request& request);

/// Whole lines, for a program and for a person.
std::string as_json(const Question& question, const Outcome& outcome);
std::string as_text(const Question& question, const Outcome& outcome);

}  // namespace spectrad::measure
