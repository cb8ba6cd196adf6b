#include "formats/recordings/gzip_file.h"

#include <cerrno>
#include <cstring>

#include "core/errors.h"
#include "core/text.h"

namespace spectrad {

GzipFile::GzipFile(const FileDescriptor& file)
    : file_{file.get()}, start_{::lseek(file_, 0, SEEK_CUR)}, next_packed_{start_} {
    while (unpack_more()) continue;
    size_ = made_at_;
    truncated_ = !inflater_.between_streams();
}

std::size_t GzipFile::read(std::uint64_t offset, std::span<std::byte> into) {
    if (offset >= size_) return 0;
    if (offset < made_at_) {
        inflater_.restart();
        packed_ = made_ = {};
        next_packed_ = start_;
        made_at_ = 0;
    }
    while (offset >= made_at_ + made_.size())
        if (!unpack_more()) return 0;
    const auto bytes = made_.substr(static_cast<std::size_t>(offset - made_at_), into.size());
    std::memcpy(into.data(), bytes.data(), bytes.size());
    return bytes.size();
}

bool GzipFile::unpack_more() {
    made_at_ += std::exchange(made_, {}).size();
    for (bool ended = false; made_.empty() && !ended; made_ = inflater_.unpack(packed_)) {
        if (!packed_.empty()) continue;
        const auto got = ::pread(file_, buffer_.data(), buffer_.size(), next_packed_);
        if (got < 0) throw InputError{"cannot be read: " + error_text(errno)};
        packed_ = {buffer_.data(), static_cast<std::size_t>(got)};
        next_packed_ += got;
        ended = got == 0;
    }
    return !made_.empty();
}

}  // namespace spectrad
