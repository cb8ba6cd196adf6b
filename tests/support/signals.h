#pragma once

#include <complex>
#include <cstdint>
#include <span>
#include <vector>

#include "core/sample_format.h"

namespace spectrad::test {

using Signal = std::vector<std::complex<double>>;
using Bytes = std::vector<std::byte>;

Signal tone(std::size_t samples, double cycles_per_sample, double amplitude);

/// Two tones over noise whose level wanders, so that no two frames have the same spectrum.
Signal seeded_signal(std::size_t samples, std::uint32_t seed);

/// Rounds and clips to the format.
Bytes encode(const Signal& signal, SampleFormat format);
Signal decode(std::span<const std::byte> bytes, SampleFormat format);

}  // namespace spectrad::test
