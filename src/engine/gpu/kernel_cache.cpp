#include "engine/gpu/kernel_cache.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "core/digest.h"
#include "core/files.h"

namespace spectrad::gpu {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view file_prefix = "kernels-";

/// What stands before the binary in its file. Its length depends only on the key. The checksum
/// also catches a file that two processes wrote at once.
std::string heading(std::string_view key, std::string_view binary) {
    return fmt::format("spectrad kernels 1\n{:016x} {}\n{}\n", digest_of(binary), key.size(), key);
}

std::string variable(const char* name) {
    const char* value = std::getenv(name);
    return value ? value : "";
}

}  // namespace

fs::path kernel_cache_folder() {
    // systemd joins several with colons.
    if (const auto folders = variable("CACHE_DIRECTORY"); !folders.empty())
        return folders.substr(0, folders.find(':'));
    if (const fs::path base = variable("XDG_CACHE_HOME"); !base.empty()) return base / "spectrad";
    if (const fs::path home = variable("HOME"); !home.empty()) return home / ".cache/spectrad";
    return {};
}

fs::path KernelCache::file_for(std::string_view key) const {
    return folder_ / fmt::format("{}{:016x}.bin", file_prefix, digest_of(key));
}

// A cache that cannot be used costs only time, and `doctor` tells of it.

std::optional<std::vector<unsigned char>> KernelCache::load(std::string_view key) try {
    if (folder_.empty()) return std::nullopt;
    const auto content = read_small_file(file_for(key), static_cast<std::size_t>(most_bytes_));
    const auto binary = std::string_view{content}.substr(heading(key, {}).size());
    if (!content.starts_with(heading(key, binary))) return std::nullopt;
    std::error_code ignored;
    fs::last_write_time(file_for(key), fs::file_time_type::clock::now(), ignored);
    return std::vector<unsigned char>(binary.begin(), binary.end());
} catch (const std::exception&) {
    return std::nullopt;
}

void KernelCache::store(std::string_view key, std::span<const unsigned char> binary) try {
    if (folder_.empty()) return;
    fs::create_directories(folder_);
    const std::string bytes{binary.begin(), binary.end()};
    replace_file(file_for(key), heading(key, bytes) + bytes);
    drop_oldest();
} catch (const std::system_error&) {
    return;
}

void KernelCache::drop_oldest() const {
    std::vector<std::pair<fs::file_time_type, fs::path>> files;
    std::error_code error, ignored;
    for (fs::directory_iterator entry{folder_, error}, end; entry != end; entry.increment(error))
        if (entry->path().filename().string().starts_with(file_prefix))
            files.emplace_back(entry->last_write_time(ignored), entry->path());
    std::ranges::sort(files, std::greater{});
    std::uint64_t total = 0;
    for (const auto& [time, path] : files) {
        const auto size = fs::file_size(path, error);
        if (!error && (total += size) > most_bytes_) fs::remove(path, ignored);
    }
}

}  // namespace spectrad::gpu
