#pragma once

#include "config/config.h"
#include "config/keys.h"
#include "core/settings/section.h"

namespace spectrad::config {

/// Fills in the pipeline's source, its origin and its conditioning.
void read_source(const Value& value, const std::filesystem::path& folder, PipelineConfig& pipeline);

}  // namespace spectrad::config
