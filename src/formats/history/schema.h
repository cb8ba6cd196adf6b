#pragma once

#include "formats/history/sqlite.h"

// docs/logs.md describes the file.

namespace spectrad::history {

/// An entry that is longer has an index of its own, so that a search need look only this far back.
inline constexpr std::int64_t longest_brief_entry_ns = 60'000'000'000;

/// These throw InputError, having changed nothing, if the file is no history of a known version.
Database open_to_read(const std::filesystem::path& path);
/// An empty file becomes one.
Database open_to_write(const std::filesystem::path& path);

}  // namespace spectrad::history
