#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>

#include "core/frequency_range.h"
#include "core/spectra.h"

namespace spectrad {

/// The level where nothing was measured. It is finite, as core/maxima.h needs.
inline constexpr float absent = std::numeric_limits<float>::lowest();

/// Evenly spaced bins: one tuning, one range of a sweep, or one hop of a log.
struct Grid {
    double start_hz = 0;  ///< The centre of bin 0.
    double step_hz = 0;
    std::uint32_t bins = 0;

    double hz(std::size_t bin) const { return start_hz + step_hz * static_cast<double>(bin); }
    FrequencyRange edges() const { return {start_hz - step_hz / 2, hz(bins) - step_hz / 2}; }
    /// With each bin at the middle of `joined` of these. The last may stand for fewer.
    Grid coarser(std::uint32_t joined) const {
        return {start_hz + step_hz * (joined - 1) / 2, step_hz * joined, (bins - 1) / joined + 1};
    }
    // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 sees a 0 in what the compiler makes.
    auto operator<=>(const Grid&) const = default;
};

inline Grid grid_of(const Axis& axis) { return {axis.start_hz, axis.step_hz, axis.bins}; }

/// As much of one as it takes to sum power.
inline Axis axis_of(const Grid& grid, double rbw_hz, std::string_view unit) {
    return {.start_hz = grid.start_hz,
            .step_hz = grid.step_hz,
            .bins = grid.bins,
            .rbw_hz = rbw_hz,
            .unit = unit};
}

/// From the lowest start to the highest stop, of at least one.
FrequencyRange spanning(std::span<const FrequencyRange> ranges);

/// Whether the axes, which ascend, together have all of the range. Half a bin may lack at each end
/// of one, since the band that people name is not parted where its bins are.
bool covers(std::span<const Axis> axes, const FrequencyRange& range);
inline bool covers(const Axis& axis, const FrequencyRange& range) {
    return covers({&axis, 1}, range);
}

/// "99 MHz to 101 MHz".
std::string in_words(const FrequencyRange& range);

}  // namespace spectrad
