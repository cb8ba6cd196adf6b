#pragma once

#include <optional>

#include "core/gain.h"

namespace spectrad {

/// What every tunable radio has. Whatever is not set stays as the driver or server has it.
struct RadioSettings {
    std::optional<Gain> gain;
    std::optional<double> ppm;  ///< How much too fast the radio's crystal runs.
    std::optional<bool> bias_tee;

    bool operator==(const RadioSettings&) const = default;
};

}  // namespace spectrad
