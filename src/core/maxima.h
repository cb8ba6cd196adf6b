#pragma once

#include <span>
#include <vector>

// The loops that join and reduce levels by their extremes. Values must be finite.

namespace spectrad {

/// Raises each of `held` to its counterpart in `values`, which is as long.
void raise_to(std::span<float> held, std::span<const float> values) noexcept;
void lower_to(std::span<float> held, std::span<const float> values) noexcept;

/// `values` is not empty.
float greatest_of(std::span<const float> values) noexcept;
/// Of each `length` values in turn, and then of any that are left.
std::vector<float> greatest_of_runs(std::span<const float> values, std::size_t length);

}  // namespace spectrad
