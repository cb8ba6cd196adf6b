#pragma once

#include "config/config.h"
#include "core/settings/section.h"

namespace spectrad::config {

ControlSettings read_control(const Section& section, const std::filesystem::path& folder);

/// Fills in the listener and the page. The pipelines must have been read.
void read_http(const Section& section, Config& config);

}  // namespace spectrad::config
