#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/sample_format.h"

namespace spectrad::gpu {

/// Fills `samples` with a tone over noise, the same for the same seed. The noise lies within 60 dB
/// of the tone at every FFT size, so that every bin of every frame can show an error.
void write_known_signal(std::span<std::byte> samples, SampleFormat format, std::uint32_t seed);

}  // namespace spectrad::gpu
