#pragma once

#include <span>

namespace spectrad {

inline constexpr float floor_db = -200;

/// Writes max(10 log10(power) + offset_db, floor_db) for each power, to within 0.0001 dB.
/// False if any power is NaN or infinite; what was written is then meaningless.
bool to_decibels(std::span<const float> powers, float offset_db, float* into) noexcept;

}  // namespace spectrad
