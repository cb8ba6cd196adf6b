#pragma once

#include "pipeline/pipeline_settings.h"

namespace spectrad {

inline constexpr std::uint32_t most_sweep_bins = 1 << 24;
inline constexpr std::uint32_t most_sweep_hops = 100'000;

/// One tuning of a sweep, and the bins of its range that it supplies.
struct Hop {
    double center_hz;  ///< The radio's own frequency. It is on the range's grid.
    std::uint32_t range;
    std::uint32_t first_bin, bins;  ///< In the range.
    std::uint32_t first_fft_bin;    ///< The same bin in the hop's own, ascending spectrum.
};

/// How far from a hop's centre the radio is.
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

    std::uint32_t total_bins() const;
    /// None if a radio that is tuned to `center_hz` cannot hear the hop's bins.
    std::optional<Mistuning> mistuning(const Hop& hop, double center_hz) const;
};

/// `at_zero` is the axis of a radio tuned to 0 Hz. Throws InputError for too many bins or hops.
SweepPlan plan_sweep(const SweepSettings& settings, const Axis& at_zero);

}  // namespace spectrad
