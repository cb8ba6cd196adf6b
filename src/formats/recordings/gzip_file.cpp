#include "formats/recordings/gzip_file.h"

#include <fcntl.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>

#include "core/errors.h"
#include "core/text.h"

namespace spectrad {
namespace {

static_assert(sizeof(z_off_t) == 8);

constexpr std::size_t piece_bytes = std::size_t{128} * 1024;

InputError unreadable() { return InputError{"cannot be read: " + error_text(errno)}; }

}  // namespace

void GzipFile::Close::operator()(gzFile_s* stream) const noexcept { gzclose(stream); }

GzipFile::GzipFile(const FileDescriptor& file)
    : stream_{gzdopen(::fcntl(file.get(), F_DUPFD_CLOEXEC, 0), "rb")}, unpacked_(piece_bytes) {
    if (!stream_) throw unreadable();
    while (const auto got = unpack(piece_bytes)) size_ += got;
    int status = Z_OK;
    gzerror(stream_.get(), &status);
    truncated_ = status == Z_BUF_ERROR;
}

std::size_t GzipFile::read(std::uint64_t offset, std::span<std::byte> into) {
    if (offset >= size_) return 0;
    if (gzseek(stream_.get(), static_cast<z_off_t>(offset), SEEK_SET) < 0) throw unreadable();
    const auto got = unpack(std::min(into.size(), piece_bytes));
    std::copy_n(unpacked_.begin(), got, into.begin());
    return got;
}

std::size_t GzipFile::unpack(std::size_t most) {
    const int got = gzread(stream_.get(), unpacked_.data(), static_cast<unsigned>(most));
    int status = Z_OK;
    gzerror(stream_.get(), &status);
    if (status == Z_ERRNO) throw unreadable();
    if (got < 0 || status == Z_DATA_ERROR) throw InputError{"is damaged: gzip cannot unpack it"};
    return static_cast<std::size_t>(got);
}

}  // namespace spectrad
