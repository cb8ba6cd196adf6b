#include "observers/detection/tally.h"

#include <cmath>

#include "observers/detection/blobs.h"
#include "observers/loops.h"

namespace spectrad::detection {

Tally::Tally(const Excerpt& db, Bins bins, float peak_db, const Peaks& peaks)
    : bins_{bins}, peak_db_{peak_db} {
    const auto power = loops::power_of(db.part(bins), peak_db);
    const double centre = bins.begin + power.centre;
    energy_ = power.sum;
    centres_ = energy_ * centre;
    squared_centres_ = centres_ * centre;
    widths_ = energy_ * bins.size();
    const auto top = peaks.of(db, bins, peak_db, energy_);
    top_db_ = top.db;
    gappy_ = top.gappy;
}

void Tally::add(const Tally& other) {
    // What is too weak to be part of the bandwidth must not stretch it from afar.
    if (other.peak_db_ < peak_db_ - core_depth_db || other.empty()) return;
    if (peak_db_ < other.peak_db_ - core_depth_db) *this = {};
    bins_ = bins_.joined(other.bins_);
    peak_db_ = std::max(peak_db_, other.peak_db_);
    if (other.top_db_ > top_db_) gappy_ = other.gappy_;
    top_db_ = std::max(top_db_, other.top_db_);
    energy_ += other.energy_;
    centres_ += other.centres_;
    squared_centres_ += other.squared_centres_;
    widths_ += other.widths_;
}

double Tally::width_bins() const {
    const double variance = std::max(0.0, squared_centres_ / energy_ - centre_bin() * centre_bin());
    // An even spread over a width w has the variance w * w / 12.
    return std::min<double>(widths_ / energy_ + std::sqrt(12 * variance), bins_.size());
}

}  // namespace spectrad::detection
