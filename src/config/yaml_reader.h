#pragma once

#include "core/settings/node.h"

namespace spectrad::config {

/// Reads one YAML document in bounded time and memory. `origin.line` is 1 for a file, and 0 for
/// text that has no lines to cite. Throws InputError.
Node read_yaml(std::string text, const Origin& origin);

}  // namespace spectrad::config
