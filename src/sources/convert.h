#pragma once

#include <cstddef>

#include "formats/recordings/sample_type.h"

namespace spectrad {

/// Writes `count` samples in engine_format(type) to `to`. In `from` they lie `stride` bytes apart.
void convert_samples(const SampleType& type, const std::byte* from, std::size_t stride,
                     std::size_t count, std::byte* to) noexcept;

}  // namespace spectrad
