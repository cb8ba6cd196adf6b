#pragma once

#include "analysis/pipeline_settings.h"

namespace spectrad {

inline constexpr std::uint32_t most_sweep_bins = 1 << 24;
inline constexpr std::uint32_t most_sweep_hops = 100'000;

/// One tuning of a sweep, and the bins of its range that it supplies.
struct Hop {
    struct Bins {
        std::uint32_t first = 0, count = 0;
    };

    double center_hz;  ///< The radio's own frequency. It is on the range's grid.
    std::uint32_t range;
    std::int32_t center_bin;    ///< The same as a bin of the range, which it may be outside.
    std::array<Bins, 2> parts;  ///< Below that bin and above it.
    /// For a hop that is tuned beside its range: the bins from there to the same place on the other
    /// side, which serves as well.
    std::int32_t to_other_side = 0;
};

/// How far from a hop's centre the radio is, as seen from the antenna.
struct Mistuning {
    std::int32_t bins;
    double rest_hz;  ///< At most half a bin.
};

/// The grid of each range, and the hops that cover it.
struct SweepPlan {
    std::vector<Axis> axes;  ///< One for each range, in ascending order.
    std::vector<Hop> hops;   ///< In ascending order too.
    std::uint32_t cropped_at_edge = 0;
    std::optional<double> interval_s;
    bool remove_dc = true;
    bool inverted = false;

    std::uint32_t total_bins() const;
    /// None if a radio that is tuned to `center_hz` cannot hear the hop's bins.
    std::optional<Mistuning> mistuning(const Hop& hop, double center_hz) const;
};

/// `at_zero` is the axis of a radio tuned to 0 Hz, and `bandwidth_hz` the width of its filter.
/// Throws InputError for too many bins or hops.
SweepPlan plan_sweep(const SweepSettings& settings, const Conditioning& converter,
                     const Axis& at_zero, std::optional<double> bandwidth_hz);

}  // namespace spectrad
