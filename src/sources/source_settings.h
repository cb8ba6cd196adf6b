#pragma once

#include <optional>
#include <variant>

#include "sources/file_source.h"
#include "sources/simulated_source.h"

namespace spectrad {

struct SourceSettings {
    std::variant<SimulatedSettings, FileSettings> kind;
    Tuning tuning;
};

/// Touches no hardware. Throws InputError if the settings or the file they name will not do.
std::unique_ptr<Source> make_source(const SourceSettings& settings);

}  // namespace spectrad
