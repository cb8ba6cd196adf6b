#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/file_descriptor.h"
#include "formats/inflater.h"

namespace spectrad {

/// What a gzip file holds, in fixed memory. To go backwards, it unpacks from the start again.
/// The words of the InputError that it throws go on from the file's name.
class GzipFile {
public:
    /// Unpacks it once, since only that tells its length and whether it is sound. The file must
    /// stay open.
    explicit GzipFile(const FileDescriptor& file);

    std::uint64_t size() const noexcept { return size_; }
    bool truncated() const noexcept { return truncated_; }

    /// Gives 0 only at the end.
    std::size_t read(std::uint64_t offset, std::span<std::byte> into);

private:
    /// Puts the piece after `made_` in its place. False at the end.
    bool unpack_more();

    int file_;
    off_t start_, next_packed_;
    Inflater inflater_;
    std::vector<char> buffer_ = std::vector<char>(std::size_t{64} * 1024);
    std::string_view packed_, made_;
    std::uint64_t made_at_ = 0;
    std::uint64_t size_ = 0;
    bool truncated_ = false;
};

}  // namespace spectrad
