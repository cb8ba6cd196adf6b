#pragma once

#include <array>

#include "sources/source.h"

namespace spectrad {

/// Reads whole samples from a descriptor whose reads may end in the middle of one.
class SampleReader {
public:
    static constexpr std::size_t widest_sample = 16;

    /// Reads straight into `into`. After `failed`, errno has the cause.
    ReadResult read(int descriptor, std::span<std::byte> into, std::size_t sample_bytes) noexcept;

    /// Forgets a sample that has not wholly arrived.
    void drop_spare_bytes() noexcept { spare_count_ = 0; }

private:
    std::array<std::byte, widest_sample> spare_{};
    std::size_t spare_count_ = 0;
};

}  // namespace spectrad
