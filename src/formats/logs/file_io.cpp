#include "formats/logs/file_io.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <system_error>

namespace spectrad::logs {

void fail_to(std::string_view what) {
    const int error = errno;
    throw std::system_error{error, std::generic_category(), "cannot " + std::string{what}};
}

FileDescriptor open_file(const std::filesystem::path& path, int flags) {
    FileDescriptor file{::open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, 0666)};
    if (!file) fail_to("open " + path.filename().string());
    return file;
}

std::uint64_t size_of(int file) {
    struct stat facts {};
    if (::fstat(file, &facts) != 0) fail_to("read the size");
    return static_cast<std::uint64_t>(facts.st_size);
}

std::string read_at(int file, std::uint64_t offset, std::size_t bytes) {
    std::string text(bytes, '\0');
    std::size_t have = 0;
    while (have < bytes) {
        const auto got =
            ::pread(file, &text[have], bytes - have, static_cast<off_t>(offset + have));
        if (got == 0) break;
        if (got > 0) have += static_cast<std::size_t>(got);
        if (got < 0 && errno != EINTR) fail_to("read");
    }
    text.resize(have);
    return text;
}

std::size_t write_some(int file, std::string_view text) {
    while (true) {
        const auto wrote = ::write(file, text.data(), text.size());
        if (wrote > 0) return static_cast<std::size_t>(wrote);
        if (wrote == 0 || errno == EAGAIN) {
            pollfd wanted{file, POLLOUT, 0};
            ::poll(&wanted, 1, -1);
        } else if (errno != EINTR) {
            fail_to("write");
        }
    }
}

void write_all(int file, std::string_view text) {
    while (!text.empty()) text.remove_prefix(write_some(file, text));
}

DiskSpace space_around(int file) {
    struct statvfs facts {};
    if (::fstatvfs(file, &facts) != 0) return {};
    const std::uint64_t block = facts.f_frsize;
    return {block * facts.f_bavail, block * facts.f_blocks};
}

void cut_to(int file, std::uint64_t bytes) {
    if (::ftruncate(file, static_cast<off_t>(bytes)) != 0) fail_to("shorten the file");
}

void sync_data(int file) {
    if (::fdatasync(file) != 0 && errno != EINVAL) fail_to("write to the disk");
}

bool try_lock(int file) {
    // A file system that has no locks is still good to write to.
    return ::flock(file, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

}  // namespace spectrad::logs
