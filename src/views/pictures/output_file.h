#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "core/file_descriptor.h"

namespace spectrad::report {

/// A file that appears whole or not at all. Until commit() it has no name, so nothing is left of it
/// however the process ends. Where the file system cannot do that, as FAT cannot, it has a hidden
/// name, which is removed on failure and on any signal that can be caught.
class OutputFile {
public:
    /// A symbolic link is followed, and "-" is standard output, which is written at once.
    /// Throws InputError if the file could not be made there.
    explicit OutputFile(const std::filesystem::path& path);
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;
    ~OutputFile();

    /// The absolute path that it will have, without links.
    const std::filesystem::path& target() const noexcept { return target_; }

    void write(std::string_view bytes);
    void rewrite_start(std::string_view bytes);
    /// Gets all onto the disk, so that a full one shows before any file is replaced.
    void finish();
    void commit();

private:
    void refuse_unfit_target() const;
    void open();
    void flush();
    void take_hidden_name();
    void link_to_hidden_name();
    void check(bool succeeded) const;

    std::string name_;
    std::filesystem::path target_;
    std::string hidden_;
    FileDescriptor file_;
    std::string pending_;
};

/// An open file without a name in `folder`, for data that is too large to keep in memory.
FileDescriptor scratch_file(const std::filesystem::path& folder);

}  // namespace spectrad::report
