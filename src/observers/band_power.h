#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <span>
#include <vector>

#include "core/grid.h"

namespace spectrad {

/// "dBFS" or "dBm": that of all the power in a span, under either scale.
inline std::string_view power_unit_of(const Axis& axis) {
    return axis.unit.starts_with("dBm") ? "dBm" : "dBFS";
}

/// Good to 0.0001 dB, in a third of the time that a double takes. A status has thousands.
inline double decibels_of(double power) {
    return 10 / std::numbers::ln10 * std::log(static_cast<float>(std::clamp(power, 1e-30, 1e38)));
}

/// The part of a span that an axis has, if there is any.
std::optional<FrequencyRange> part_on(const Axis& axis, const FrequencyRange& span);

struct LevelsOnAxis {
    Axis axis;
    std::span<const float> db;
};

/// All the power in one span of a mean spectrum, in mW or as a share of full scale. The parts
/// ascend, and may overlap. None unless they have a finite level for all of it.
std::optional<double> power_in(std::span<const LevelsOnAxis> parts, const FrequencyRange& span);

/// All the power in each of many spans of one axis. A span costs little, however wide it is.
class BandPower {
public:
    /// Some bins, of which the two outer ones count only in part.
    struct Span {
        std::uint32_t first = 0, last = 0;
        float first_share = 0, last_share = 0;
    };

    explicit BandPower(const Axis& axis) : axis_{axis} {}

    /// For a span that is on the axis. All must be added before the first spectrum.
    Span add(const FrequencyRange& span);
    void take(std::span<const float> db);

    /// In the last spectrum.
    double in(const Span& span) const noexcept {
        const auto first = span.first - first_, last = span.last - first_;
        float sum = tree_[bins_ + first] * span.first_share + tree_[bins_ + last] * span.last_share;
        // The difference of two running sums would lose a quiet span beside a strong one.
        for (auto from = bins_ + first + 1, to = bins_ + last; from < to; from /= 2, to /= 2) {
            if (from % 2 != 0) sum += tree_[from++];
            if (to % 2 != 0) sum += tree_[--to];
        }
        return scale_ * sum;
    }

private:
    Axis axis_;
    std::uint32_t first_ = 0, bins_ = 0;  ///< Those that hold all the spans.
    /// The second half has the bins' powers, and node i is the sum of nodes 2i and 2i + 1.
    std::vector<float> tree_;
    double scale_ = 0;
};

}  // namespace spectrad
