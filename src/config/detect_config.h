#pragma once

#include "config/config.h"
#include "core/settings/section.h"

namespace spectrad::config {

/// Reads `detect` from a pipeline's section, of which all else but the outputs has been read.
void read_detect(const Section& section, PipelineConfig& pipeline);

}  // namespace spectrad::config
