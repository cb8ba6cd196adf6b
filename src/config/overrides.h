#pragma once

#include "core/settings/node.h"

namespace spectrad::config {

/// Applies one `--set KEY=VALUE`, such as `pipelines.0.fft.size=4096`. A pipeline may be given by
/// its name in place of its index. Throws InputError.
void apply_override(Node& root, std::string_view assignment);

}  // namespace spectrad::config
