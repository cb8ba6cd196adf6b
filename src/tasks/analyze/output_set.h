#pragma once

#include <deque>
#include <vector>

#include "core/errors.h"
#include "views/pictures/output_file.h"

namespace spectrad::analyze {

/// In lower case, with its dot. That of standard output is ".csv".
std::string extension_of(const std::string& path);

/// Whether it has an output's extension, and is not a log.
bool can_be_output(const std::string& path);

/// The files to be written. None appears, or replaces another, before all are whole.
class OutputSet {
public:
    /// Throws InputError if a result is that file, under whatever name.
    void protect(const std::filesystem::path& input);
    /// Throws InputError if it cannot be made, or would replace an input, a log or another, or
    /// with the words `rule` if it has none of the `extensions`.
    report::OutputFile& open(const std::string& path,
                             std::initializer_list<std::string_view> extensions,
                             std::string_view rule);

    /// Where the user has room for large files.
    std::filesystem::path folder() const;
    void commit();

private:
    std::vector<std::string> paths_;
    std::vector<std::filesystem::path> inputs_;
    std::deque<report::OutputFile> files_;
};

}  // namespace spectrad::analyze
