#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <string>

#include "core/file_descriptor.h"

// System calls on files. Each throws std::system_error.

namespace spectrad::logs {

/// Throws "cannot WHAT: " and the words for errno.
[[noreturn]] void fail_to(std::string_view what);

FileDescriptor open_file(const std::filesystem::path& path, int flags);
std::uint64_t size_of(int file);
/// Shorter than `bytes` only at the file's end.
std::string read_at(int file, std::uint64_t offset, std::size_t bytes);
/// Returns how many bytes, at least one, were written.
std::size_t write_some(int file, std::string_view text);
void write_all(int file, std::string_view text);
struct DiskSpace {
    std::uint64_t free_bytes = 0, all_bytes = 0;

    /// What the rest of the system needs: for its journal, its updates and to boot.
    std::uint64_t spare_bytes() const {
        return std::min<std::uint64_t>(all_bytes / 20, 200'000'000);
    }
};
/// Zeros for a file system that does not tell.
DiskSpace space_around(int file);
void cut_to(int file, std::uint64_t bytes);
void sync_data(int file);
/// Keeps other logs and `spectrad power` off the file while it is open. False if one has it.
bool try_lock(int file);

}  // namespace spectrad::logs
