#include "observers/detection/detector.h"

#include <utility>

#include "observers/detection/band.h"

namespace spectrad::detection {

Detector::Detector(DetectSettings settings) : settings_{std::move(settings)} {}

Detector::~Detector() = default;

double Detector::threshold_db() const {
    return settings_.threshold_db.value_or(std::max(usual_threshold_db, noise_reach_db()));
}

void Detector::add(const Spectra& spectra) {
    const auto& first = spectra.ranges.front();
    const bool retuned = std::exchange(tuning_, spectra.tuning) != spectra.tuning;
    if (retuned || (!bands_.empty() && bands_.front()->axis() != first.axis)) reset();
    const bool follows =
        spectra.lost_samples == 0 && (spectra.sweep || first.first_sample == next_sample_);
    if (!follows) close_all();
    advance_clock(spectra, follows);
    next_sample_ = first.first_sample + spectra.frames * spectra.frame_step;

    const auto trace = std::ranges::min(spectra.traces);
    const auto noise = noise_of(spectra, trace);
    // A spectrum that a gap or the end has cut short is noisier than the threshold was chosen for.
    if (!spectra.cut_short) usual_reach_db_ = noise.reach;
    const double open_db = std::max<double>(threshold_db(), spectra.cut_short ? noise.reach : 0);
    const double keep_db = std::max(open_db - settings_.hysteresis_db, open_db / 2);
    for (std::size_t index = 0; const auto& range : spectra.ranges)
        band_for(index++, range.axis, spectra.sweep.has_value())
            .add(range.levels(trace), moment_, noise,
                 {static_cast<float>(open_db), static_cast<float>(keep_db)}, spectra.cut_short);
}

/// A sweep is taken to last as long as the one before it did.
void Detector::advance_clock(const Spectra& spectra, bool follows) {
    const double dwell_s = static_cast<double>(spectra.frames * spectra.frame_step) /
                           spectra.ranges.front().axis.sample_rate_hz;
    if (!spectra.sweep) {
        moment_ = {spectra.time_ns, moment_.end_s(), dwell_s, spectra.ranges.front().first_sample};
        return;
    }
    const bool measured = clock_trusted_ && follows && spectra.time_ns > moment_.time_ns;
    const double period_s = measured ? static_cast<double>(spectra.time_ns - moment_.time_ns) / 1e9
                                     : std::max(moment_.length_s, dwell_s);
    moment_ = {spectra.time_ns, moment_.start_s + period_s, period_s};
    clock_trusted_ = true;
}

Band& Detector::band_for(std::size_t range, const Axis& axis, bool swept) {
    if (range == bands_.size()) {
        bands_.push_back(std::make_unique<Band>(settings_, axis, swept, ledger_));
        power_unit_ = axis.unit.starts_with("dBm") ? "dBm" : "dBFS";
    }
    return *bands_[range];
}

void Detector::close_all() {
    for (const auto& band : bands_) band->tracker().close_all();
}

void Detector::reset() {
    close_all();
    bands_.clear();
    clock_trusted_ = false;
}

void Detector::describe(DetectionStatus& status) const {
    status.signals = ledger_.ended;
    status.signals_dropped = ledger_.dropped;
    status.signals_open = 0;
    status.power_unit = power_unit_;
    if (status.channels.empty())
        for (const auto& channel : settings_.channels) status.channels.push_back({channel.name});
    for (auto& channel : status.channels) channel.power_db = channel.occupancy = std::nullopt;
    for (const auto& band : bands_) {
        status.signals_open += band->tracker().open_signals();
        band->describe(status.channels);
    }
}

}  // namespace spectrad::detection
