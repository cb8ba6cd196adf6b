#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sources/live/radio_settings.h"

namespace spectrad {

/// A change to a radio that is streaming. What is not set stays as it is.
struct Retune {
    std::optional<double> center_hz;
    std::optional<Gain> gain;
};

/// What the radio has after a change.
struct Tuned {
    double center_hz = 0;
    std::optional<Gain> gain;  ///< None if no overall gain has been set.
    bool confirmed = false;    ///< These were read back from the radio, and not only asked of it.
    std::vector<std::string> warnings;
};

}  // namespace spectrad
