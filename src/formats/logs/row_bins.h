#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/grid.h"

namespace spectrad::logs {

/// What a row says of its bins, in columns 3 to 6.
struct Claim {
    double low_hz = 0, high_hz = 0, step_hz = 0;
    double step_error_hz = 0;       ///< The most that the step may have been rounded by.
    double count = 0;               ///< Of frames, samples or values, as the writer has it.
    bool ends_on_last_bin = false;  ///< Else `high_hz` is a step beyond it.
    bool has_decimal_time = false;

    double steps() const noexcept { return (high_hz - low_hz) / step_hz; }
};

/// Where the levels lie, by the habits of whichever program wrote them; a repeated last one gets no
/// bin. Nothing if the row has too few or too many to be whole.
std::optional<Grid> band_of(const Claim& claim, std::span<const float> levels);

/// An empty cell is a level that was deleted, and becomes NaN, or a column that was inserted.
/// `blanks` has, for each, the number of levels before it.
void restore_blanks(const Claim& claim, std::span<const std::size_t> blanks,
                    std::vector<float>& levels);

}  // namespace spectrad::logs
