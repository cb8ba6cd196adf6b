#include "engine/gpu/kernel_cache.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "core/digest.h"
#include "core/file_descriptor.h"

namespace spectrad::gpu {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view file_prefix = "kernels-";

/// What stands before the binary in its file. Its length depends only on the key. The checksum
/// also catches a file that a power cut left half written, so nothing needs to be synced.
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

std::optional<std::vector<unsigned char>> KernelCache::load(std::string_view key) {
    if (folder_.empty()) return std::nullopt;
    const auto path = file_for(key);
    const auto start = heading(key, {}).size();
    std::error_code error;
    const auto size = fs::file_size(path, error);
    if (error || size <= start || size > most_bytes_) return std::nullopt;

    std::string content(size, '\0');
    std::ifstream{path, std::ios::binary}.read(content.data(), static_cast<std::streamsize>(size));
    const auto binary = std::string_view{content}.substr(start);
    if (!content.starts_with(heading(key, binary))) return std::nullopt;
    fs::last_write_time(path, fs::file_time_type::clock::now(), error);
    return std::vector<unsigned char>(binary.begin(), binary.end());
}

void KernelCache::store(std::string_view key, std::span<const unsigned char> binary) {
    if (folder_.empty()) return;
    std::error_code error;
    fs::create_directories(folder_, error);
    const auto path = file_for(key);
    auto draft = path.string() + ".XXXXXX";
    const FileDescriptor file{::mkostemp(draft.data(), O_CLOEXEC)};
    if (!file) return;
    const std::string_view bytes{reinterpret_cast<const char*>(binary.data()), binary.size()};
    if (try_write_all(file.get(), heading(key, bytes)) && try_write_all(file.get(), bytes))
        fs::rename(draft, path, error);
    fs::remove(draft, error);
    drop_oldest();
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
