#pragma once

#include "config/config.h"
#include "core/settings/section.h"
#include "formats/calibration_file.h"

namespace spectrad::config {

/// Reads a pipeline's `calibration`, if it has one, and its file, once the source has been read.
void read_calibration(const Section& pipeline_section, const std::filesystem::path& folder,
                      PipelineConfig& pipeline);

LevelSettings level_settings(const PipelineConfig& pipeline);

}  // namespace spectrad::config
