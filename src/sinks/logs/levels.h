#pragma once

#include "sinks/logs/settings.h"

namespace spectrad::logs {

/// What must be the same for two levels of one run to be comparable.
struct LevelScale {
    std::string unit;
    std::optional<Gain> gain;

    bool operator==(const LevelScale&) const = default;
};

/// The words by which an index tells what a file's levels and stamps mean, such as
/// "trace=mean unit=dBm gain_db=29.7 calibration=8c6f3d0a41e2b957 clock=utc", less what is absent.
/// `calibration` is any text that changes when the calibration does.
class LevelWords {
public:
    LevelWords(const LogSettings& log, std::string_view calibration);

    std::string operator()(const LevelScale& scale) const;

private:
    std::string before_, after_;
};

/// Whether the words are those of a pipeline with no calibration and the default `scale`.
bool is_plain_dbfs(std::string_view words);

}  // namespace spectrad::logs
