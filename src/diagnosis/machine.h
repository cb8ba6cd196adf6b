#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace spectrad::diagnosis {

/// The files and the environment that a diagnosis reads. Paths are absolute, and are looked up
/// below `root`, so that a test can lay out any machine in a folder. Nothing here throws.
struct Machine {
    static Machine real();

    std::filesystem::path root;
    std::map<std::string, std::string> environment;
    /// The `errno` of opening the file to read and write it, or 0.
    std::function<int(const std::filesystem::path&)> access_error = [](const auto&) { return 0; };

    std::filesystem::path locate(const std::filesystem::path& path) const;
    bool has(const std::filesystem::path& path) const;
    /// The start of a file, trimmed. Empty if it cannot be read.
    std::string read(const std::filesystem::path& path) const;
    /// The entries of a folder whose names contain `part`, sorted.
    std::vector<std::filesystem::path> list(const std::filesystem::path& folder,
                                            std::string_view part) const;
    /// Empty if it is not set.
    std::string variable(const std::string& name) const;
    /// Its number, if it has no name.
    std::string group_name(unsigned group) const;
};

}  // namespace spectrad::diagnosis
