#pragma once

#include "engine/job.h"

// The frames that no first pass can read as they lie in the slot.
namespace spectrad::cpu {

/// One frame of a batch, with what is to be done to it.
struct Frame {
    const std::byte* samples;
    Offset offset{};
    float shift_bins = 0;
};

/// Writes I and Q as floats, `unit` to a step of the format, less the offset and shifted.
void stage_as_floats(const Frame& frame, SampleFormat format, std::uint32_t size, float unit,
                     float* to) noexcept;

/// Makes one frame in the same format of two real ones, the first in I and the second in Q.
void stage_together(const std::byte* first, const std::byte* second, SampleFormat format,
                    std::uint32_t size, std::byte* to) noexcept;

}  // namespace spectrad::cpu
