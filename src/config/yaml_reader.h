#pragma once

#include "core/settings/node.h"

namespace spectrad::config {

/// Reads one YAML document in bounded time and memory. `origin.line` is 1 for a file, and 0 for
/// text that has no lines to cite. Throws InputError.
Node read_yaml(std::string text, const Origin& origin);

/// Applies one `--set KEY=VALUE`, such as `pipelines.0.fft.size=4096`. A pipeline may be given by
/// its name in place of its index. Throws InputError.
void apply_override(Node& root, std::string_view assignment);

}  // namespace spectrad::config
