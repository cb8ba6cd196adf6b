#pragma once

#include "config/config.h"
#include "core/settings/section.h"

namespace spectrad::config {

/// Reads a pipeline's `sweep`, if it has one, once its source has been read.
void read_sweep(const Section& pipeline_section, PipelineConfig& pipeline);

}  // namespace spectrad::config
