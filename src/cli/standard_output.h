#pragma once

#include <string_view>

namespace spectrad::cli {

/// Writes to stdout and flushes. Throws if that fails, as it does on a full disk.
void print(std::string_view text);

}  // namespace spectrad::cli
