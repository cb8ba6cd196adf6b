#include "core/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <array>
#include <cstdio>
#include <system_error>

#include "core/file_descriptor.h"
#include "core/text.h"

namespace spectrad {

std::string read_small_file(const std::filesystem::path& path, std::size_t most_bytes,
                            Pipes pipes) {
    const auto unreadable = [] { return InputError{"cannot be read: " + error_text(errno)}; };
    // Opening a FIFO would otherwise wait for a writer.
    const int waiting = pipes == Pipes::refused ? O_NONBLOCK : 0;
    const FileDescriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY | waiting)};
    struct stat facts {};
    if (!file || ::fstat(file.get(), &facts) != 0) throw unreadable();
    if (pipes == Pipes::refused && !S_ISREG(facts.st_mode)) throw UnfitFile{"is not a plain file"};

    std::string bytes;
    std::array<char, 16'384> piece{};
    while (const auto got = ::read(file.get(), piece.data(), piece.size())) {
        if (got < 0 && errno != EINTR) throw unreadable();
        if (got > 0) bytes.append(piece.data(), static_cast<std::size_t>(got));
        if (bytes.size() > most_bytes)
            throw UnfitFile{most_bytes % (1 << 20) == 0
                                ? fmt::format("is larger than {} MiB", most_bytes >> 20)
                                : fmt::format("is larger than {} KiB", most_bytes >> 10)};
    }
    return bytes;
}

std::string read_system_file(const std::filesystem::path& path) try {
    // The device tree ends each of its strings with a NUL.
    const auto bytes = read_small_file(path, 1 << 20);
    return std::string{trimmed(std::string_view{bytes}.substr(0, bytes.find('\0')))};
} catch (const InputError&) {
    return {};
}

void replace_file(const std::filesystem::path& path, std::string_view bytes, mode_t mode) {
    const auto draft = path.string() + ".new";
    const FileDescriptor file{
        ::open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, mode)};
    if (file && try_write_all(file.get(), bytes) &&
        (::fdatasync(file.get()) == 0 || errno == EINVAL) &&
        std::rename(draft.c_str(), path.c_str()) == 0)
        return sync_folder(path.parent_path());
    const int error = errno;
    if (file) ::unlink(draft.c_str());
    throw std::system_error{error, std::generic_category(),
                            "cannot write " + path.filename().string()};
}

void sync_folder(const std::filesystem::path& folder) noexcept {
    const FileDescriptor handle{::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    if (handle) ::fsync(handle.get());
}

std::optional<FileId> file_id(int descriptor) noexcept {
    struct stat facts {};
    if (::fstat(descriptor, &facts) != 0) return std::nullopt;
    return FileId{facts.st_dev, facts.st_ino};
}

std::optional<FileId> file_id(const std::filesystem::path& path) noexcept {
    struct stat facts {};
    if (::stat(path.c_str(), &facts) != 0) return std::nullopt;
    return FileId{facts.st_dev, facts.st_ino};
}

}  // namespace spectrad
