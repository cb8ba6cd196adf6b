#pragma once

#include <span>

// The loops that join and reduce levels by their extremes. Values must be finite.

namespace spectrad {

/// Raises each of `held` to its counterpart in `values`, which is as long.
void raise_to(std::span<float> held, std::span<const float> values) noexcept;
void lower_to(std::span<float> held, std::span<const float> values) noexcept;

/// `values` is not empty.
float greatest_of(std::span<const float> values) noexcept;

}  // namespace spectrad
