#pragma once

#include "config/config.h"
#include "core/settings/section.h"

namespace spectrad::config {

/// An output of type `csv` or `jsonl`, whose `trace` is left to the caller.
LogConfig read_log(const Section& section, LogFormat format, const std::filesystem::path& folder);

/// Refuses two logs on one path, and a log on a source's.
void check_logs(const std::vector<PipelineConfig>& pipelines);

}  // namespace spectrad::config
