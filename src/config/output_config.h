#pragma once

#include "config/config.h"
#include "config/keys.h"
#include "core/settings/section.h"

namespace spectrad::config {

/// Adds one output to a pipeline, of which all else has been read.
void read_output(const Value& value, const std::filesystem::path& folder, PipelineConfig& pipeline);

/// Refuses outputs that cannot share what they name.
void check_outputs(const std::vector<PipelineConfig>& pipelines);

}  // namespace spectrad::config
