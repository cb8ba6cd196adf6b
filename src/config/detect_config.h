#pragma once

#include "config/config.h"
#include "config/keys.h"
#include "config/section.h"

namespace spectrad::config {

std::vector<KeyGroup> detect_keys();

/// Reads `detect` from a pipeline's section, of which all else but the outputs has been read.
void read_detect(const Section& section, PipelineConfig& pipeline);

}  // namespace spectrad::config
