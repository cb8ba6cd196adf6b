#pragma once

#include <array>

#include "sources/source.h"

namespace spectrad {

/// Reads whole samples from a descriptor whose reads may end in the middle of one.
class SampleReader {
public:
    static constexpr std::size_t widest_sample = 16;

    /// Reads straight into `into`. With a timeout it waits for data first, which a pipe or socket
    /// needs and a regular file does not. After `failed`, errno has the cause.
    ReadResult read(int descriptor, std::span<std::byte> into, std::size_t sample_bytes,
                    std::optional<std::chrono::milliseconds> timeout) noexcept;

    /// The bytes of a sample that has not wholly arrived.
    std::size_t spare_bytes() const noexcept { return spare_count_; }
    void drop_spare_bytes() noexcept { spare_count_ = 0; }

private:
    std::array<std::byte, widest_sample> spare_{};
    std::size_t spare_count_ = 0;
};

}  // namespace spectrad
