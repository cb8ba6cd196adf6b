#pragma once

#include <span>

// The loops that see every bin. They are vectorised, on armv7 too.

namespace spectrad::loops {

/// Writes the mean and the greatest of each `width` values, and of any that are left at the end.
void summarise_cells(std::span<const float> values, std::size_t width, float* means,
                     float* greatest) noexcept;

struct Power {
    double sum = 0;     ///< Of 10^(dB/10).
    double centre = 0;  ///< The mean index, weighted by power.
};

/// `peak_db` is the greatest of the values, of which there is at least one. Good to 0.001 dB.
Power power_of(std::span<const float> db, float peak_db) noexcept;

/// Writes each level's power as a share of `peak_db`'s, which none is above. Likewise.
void to_shares(std::span<const float> db, float peak_db, float* shares) noexcept;
/// Writes the sum of each two values.
void sum_pairs(std::span<const float> values, float* sums) noexcept;
/// The most by which a value is above its counterpart in `others`.
float greatest_excess(std::span<const float> values, const float* others) noexcept;

/// Each value becomes the least, or the greatest, of the `width` that start with it. The last
/// `width - 1` become meaningless.
void slide_least(std::span<float> values, std::size_t width) noexcept;
void slide_greatest(std::span<float> values, std::size_t width) noexcept;

}  // namespace spectrad::loops
