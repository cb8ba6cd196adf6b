#include "analysis/corrector.h"

#include <algorithm>
#include <cmath>

#include "core/decibels.h"

namespace spectrad {

Corrector::Corrector(Calibration calibration, std::uint32_t bins, double radio_rate_hz)
    : calibration_{std::move(calibration)}, radio_rate_hz_{radio_rate_hz}, correction_db_(bins) {
    points_.reserve(calibration_.table.size());
}

void Corrector::tune(const Axis& axis, GainKey gain_db) {
    if (axis == axis_ && gain_db == gain_db_) return;
    const double radio_hz = axis.center_hz + axis.radio_offset_hz;
    calibration_.require_rate(radio_rate_hz_);
    calibration_.require_tuning(radio_hz, radio_rate_hz_, gain_db);
    axis_ = axis;
    gain_db_ = gain_db;
    choose_entries(gain_db);

    const auto* const baseline = calibration_.baseline_for(gain_db);
    for (std::uint32_t bin = 0; bin < axis.bins; ++bin) {
        const double hz = axis.start_hz + bin * axis.step_hz;
        const double response_db = baseline ? baseline->at((hz - radio_hz) / radio_rate_hz_) : 0;
        correction_db_[bin] =
            static_cast<float>(calibration_.offset_db.value_or(0) + offset_at(hz) - response_db);
    }
}

void Corrector::choose_entries(GainKey gain_db) {
    const auto* const baseline = calibration_.baseline_for(gain_db);
    points_.clear();
    // A measured offset has the passband's loss at its position in it, as the baseline has too.
    for (const auto& entry : calibration_.table)
        if (same_gain(entry.gain_db, gain_db))
            points_.push_back({entry.frequency_hz,
                               entry.offset_db + (baseline ? baseline->at(entry.position) : 0)});
}

double Corrector::offset_at(double frequency_hz) const {
    if (points_.empty()) return 0;
    const auto above = std::ranges::upper_bound(points_, frequency_hz, {}, &Point::frequency_hz);
    if (above == points_.begin()) return above->offset_db;
    const auto& below = *std::prev(above);
    if (above == points_.end()) return below.offset_db;
    return below.offset_db + (above->offset_db - below.offset_db) *
                                 (frequency_hz - below.frequency_hz) /
                                 (above->frequency_hz - below.frequency_hz);
}

void Corrector::correct(std::span<float> values) const noexcept {
    // The floor stands for no power at all, in any unit.
    for (std::size_t k = 0; k < values.size(); ++k)
        values[k] =
            values[k] > floor_db ? std::max(values[k] + correction_db_[k], floor_db) : floor_db;
}

}  // namespace spectrad
