#include "sources/sample_reader.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace spectrad {

ReadResult SampleReader::read(int descriptor, std::span<std::byte> into,
                              std::size_t sample_bytes) noexcept {
    const auto got = ::read(descriptor, into.data() + spare_count_, into.size() - spare_count_);
    if (got == 0) return {ReadStatus::end_of_stream};
    if (got < 0)
        return {errno == EINTR || errno == EAGAIN ? ReadStatus::timeout : ReadStatus::failed};

    std::copy_n(spare_.begin(), spare_count_, into.begin());
    const std::size_t bytes = spare_count_ + static_cast<std::size_t>(got);
    spare_count_ = bytes % sample_bytes;
    std::copy_n(into.data() + (bytes - spare_count_), spare_count_, spare_.begin());
    if (bytes < sample_bytes) return {ReadStatus::timeout};
    return {ReadStatus::ok, bytes / sample_bytes};
}

}  // namespace spectrad
