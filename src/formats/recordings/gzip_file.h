#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/file_descriptor.h"

struct gzFile_s;

namespace spectrad {

/// What a gzip file holds, in fixed memory. To go backwards, it unpacks from the start again.
/// The words of the InputError that it throws go on from the file's name.
class GzipFile {
public:
    /// Unpacks it once, since only that tells its length and whether it is sound.
    explicit GzipFile(const FileDescriptor& file);

    std::uint64_t size() const noexcept { return size_; }
    bool truncated() const noexcept { return truncated_; }

    /// Gives 0 only at the end.
    std::size_t read(std::uint64_t offset, std::span<std::byte> into);

private:
    struct Close {
        void operator()(gzFile_s* stream) const noexcept;
    };

    std::size_t unpack(std::size_t most);

    std::unique_ptr<gzFile_s, Close> stream_;
    /// zlib reads back what it has written, which is slow in a GPU's memory.
    std::vector<std::byte> unpacked_;
    std::uint64_t size_ = 0;
    bool truncated_ = false;
};

}  // namespace spectrad
