#pragma once

#include <span>

// The two loops that every shown value passes through. Values must be finite.

namespace spectrad::web {

/// Raises each of `held` to its counterpart in `values`, which is as long.
void raise_to(std::span<float> held, std::span<const float> values) noexcept;

/// `values` is not empty.
float greatest_of(std::span<const float> values) noexcept;

}  // namespace spectrad::web
