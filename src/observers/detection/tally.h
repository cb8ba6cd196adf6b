#pragma once

#include <limits>

#include "observers/detection/peaks.h"

namespace spectrad::detection {

/// What is known of a signal's place and strength, from one spectrum or from many.
/// Each part counts by its power, so that the splatter of a burst's edges counts for little.
class Tally {
public:
    Tally() = default;
    /// `peak_db` is the greatest value in those bins.
    Tally(const Excerpt& db, Bins bins, float peak_db, const Peaks& peaks);

    void add(const Tally& other);

    bool empty() const { return bins_.empty(); }
    Bins bins() const { return bins_; }
    double energy() const { return energy_; }
    float peak_db() const { return peak_db_; }
    /// The same in the `max` trace, where there is one.
    float top_db() const { return top_db_; }
    /// Of the part that had that.
    bool gappy() const { return gappy_; }
    double centre_bin() const { return centres_ / energy_; }
    /// Its usual width, and the ground that its centre covers.
    double width_bins() const;

private:
    Bins bins_;
    float peak_db_ = std::numeric_limits<float>::lowest(), top_db_ = peak_db_;
    bool gappy_ = false;
    double energy_ = 0, centres_ = 0, squared_centres_ = 0, widths_ = 0;
};

}  // namespace spectrad::detection
