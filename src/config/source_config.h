#pragma once

#include "config/config.h"
#include "config/section.h"

namespace spectrad::config {

/// Fills in the pipeline's source, its origin and its conditioning.
void read_source(const Value& value, const std::filesystem::path& folder, PipelineConfig& pipeline);

/// The readers of each type's own keys. `source.tuning` is already filled in.
void read_file_source(const Section& section, const std::filesystem::path& folder,
                      SourceSettings& source);

}  // namespace spectrad::config
