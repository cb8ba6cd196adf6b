#pragma once

#include <cstdint>
#include <span>
#include <utility>

// The loops that the compute thread runs for the recent past. Levels must be finite.

namespace spectrad::web {

/// The least and the greatest. `levels` is not empty.
std::pair<float, float> extremes_of(std::span<const float> levels) noexcept;

/// Writes how many steps each level is below `top_db`, which must be from 0 to 255.
void to_codes(std::span<const float> levels, float top_db, float step_db,
              std::uint8_t* into) noexcept;

}  // namespace spectrad::web
