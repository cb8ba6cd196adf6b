#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "formats/logs/file_index.h"
#include "formats/logs/levels.h"

namespace spectrad::logs {

/// What a file's name, and the `.index` of the log that wrote it, tell of its rows.
struct LogOrigin {
    std::string name;  ///< For messages.
    /// The log's own path, which all its old files share.
    std::filesystem::path series;
    bool indexed = false;  ///< The daemon wrote it, or appended to it.
    std::string levels;    ///< From LevelWords. An index need not have any.

    /// Such as `unit`, `trace` and `gain_db`. Empty if it is not known.
    std::string_view fact(std::string_view key) const { return fact_in(levels, key); }
};

/// Reads each index once, however many files it lists.
class LogOrigins {
public:
    /// An index that is missing or cannot be read tells nothing.
    LogOrigin of(const std::filesystem::path& file);

private:
    const std::optional<FileIndex>& index_of(const std::filesystem::path& series);

    std::map<std::filesystem::path, std::optional<FileIndex>> indexes_;
};

}  // namespace spectrad::logs
