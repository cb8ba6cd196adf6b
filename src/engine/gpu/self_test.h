#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/sample_format.h"
#include "engine/compute_settings.h"
#include "engine/engine.h"

namespace spectrad::gpu {

/// Fills `samples` with a tone over noise, the same for the same seed. The noise lies within 60 dB
/// of the tone at every FFT size, so that every bin of every frame can show an error.
void write_known_signal(std::span<std::byte> samples, SampleFormat format, std::uint32_t seed);

/// Runs a known signal through an idle engine, and throws unless it matches the CPU engine.
void self_test(Engine& engine, const CpuSettings& cpu);

}  // namespace spectrad::gpu
