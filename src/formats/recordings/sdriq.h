#pragma once

#include "formats/recordings/recording.h"

namespace spectrad {

/// Whether an input starts with the header of SDRangel's .sdriq, which only its checksum marks.
bool is_sdriq(std::string_view start) noexcept;

Recording describe_sdriq(Input& input, const RecordingOverrides& overrides, const NameFacts& name);

}  // namespace spectrad
