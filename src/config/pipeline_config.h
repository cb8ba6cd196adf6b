#pragma once

#include "config/config.h"
#include "core/settings/section.h"

namespace spectrad::config {

/// `folder` is the one that paths are relative to.
PipelineConfig read_pipeline(const Section& section, const std::filesystem::path& folder);

}  // namespace spectrad::config
