#pragma once

#include <optional>
#include <vector>

#include "core/spectra.h"
#include "observers/detection/bins.h"
#include "observers/detection/settings.h"

namespace spectrad::detection {

/// What must not count as a signal: the ranges that the user ignores, and the radio's DC spike.
///
/// Their bins are cut down to the level beside them, so that a wide signal that lies across one
/// stays whole. The spike has a floor of its own, since people tune straight to what they want.
class Masks {
public:
    Masks(const std::vector<FrequencyRange>& ignored, const Axis& axis, bool has_spike);

    /// Call for each spectrum. `jump_db` is that of the noise floor.
    void watch_spike(std::span<const float> db, float jump_db, float loud_db);
    /// Lets the spike's floor follow the spectrum last watched.
    void learn();

    /// `copy` is part of `db`.
    void apply(std::span<const float> db, const Excerpt& copy) const;
    /// Whether these bins are no more than the skirts of something that is masked.
    bool explain(Bins bins) const;

private:
    std::vector<Bins> ignored_;  ///< Ascending, and apart.
    Bins spike_;
    int dc_bin_ = 0;
    std::optional<float> spike_floor_db_;
    float spike_excess_db_ = 0;
    /// The spike's floor before the noise floor last leapt up, and for how long that still counts.
    float before_rise_db_ = 0;
    int lessons_to_undo_ = 0;
    bool spike_masked_ = false;
};

}  // namespace spectrad::detection
