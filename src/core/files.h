#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "core/errors.h"

namespace spectrad {

/// The file is there, but is too large or no plain file.
struct UnfitFile : InputError {
    using InputError::InputError;
};

enum class Pipes { refused, awaited };

/// All of a file's bytes. The words of its InputError go on from the file's name: "cannot be read:
/// ...", "is not a plain file" or "is larger than 1 MiB". `most_bytes` is whole KiB.
std::string read_small_file(const std::filesystem::path& path, std::size_t most_bytes,
                            Pipes pipes = Pipes::refused);

/// A short text without blanks around it, such as a value under /sys. Empty if it cannot be read.
std::string read_system_file(const std::filesystem::path& path);

/// Even across a power cut, the file is either the old one or all of the new. Its draft is
/// PATH.new, so that no more than one is ever left behind. Throws std::system_error.
void replace_file(const std::filesystem::path& path, std::string_view bytes, mode_t mode = 0666);

/// Gets new and changed names onto the disk, as far as the file system can.
void sync_folder(const std::filesystem::path& folder) noexcept;

/// What is the same under all of a file's names.
struct FileId {
    dev_t device;
    ino_t inode;

    bool operator==(const FileId&) const = default;
};

std::optional<FileId> file_id(int descriptor) noexcept;
std::optional<FileId> file_id(const std::filesystem::path& path) noexcept;

/// Whether the path still leads to the open file.
inline bool is_file_at(int descriptor, const std::filesystem::path& path) noexcept {
    const auto id = file_id(descriptor);
    return id && id == file_id(path);
}

}  // namespace spectrad
