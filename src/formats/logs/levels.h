#pragma once

#include <string>

#include "core/spectra.h"

namespace spectrad::logs {

/// The words by which an index tells what a file's levels and stamps mean, such as
/// "trace=mean unit=dBm gain_db=29.7 calibration=8c6f3d0a41e2b957 clock=utc", less what is absent.
struct LevelWords {
    std::optional<Trace> trace;
    std::string calibration;  ///< Any text that changes when the calibration does.
    bool utc = false;

    std::string operator()(std::string_view unit, const std::optional<Gain>& gain) const;
};

/// What such words give for a key. Empty if they have none.
std::string_view fact_in(std::string_view words, std::string_view key);

}  // namespace spectrad::logs
