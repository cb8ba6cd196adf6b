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
    unit_ = first.axis.unit;
    power_unit_ = power_unit_of(first.axis);
    for (std::size_t index = 0; index < spectra.ranges.size(); ++index) {
        if (index == bands_.size())
            bands_.push_back(std::make_unique<Band>(settings_, spectra, index, ledger_));
        const auto& range = spectra.ranges[index];
        const Peaks peaks{range.levels(Trace::mean), range.levels(Trace::max),
                          static_cast<double>(spectra.frames),
                          range.axis.rbw_hz / range.axis.step_hz};
        bands_[index]->add(range.levels(trace), peaks, moment_, noise,
                           {static_cast<float>(open_db), static_cast<float>(keep_db)},
                           spectra.cut_short);
    }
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

const ChannelSettings* Detector::too_brief() const {
    for (const auto& band : bands_)
        if (const auto index = band->channels().too_brief()) return &settings_.channels[*index];
    return nullptr;
}

void Detector::close_all() {
    for (const auto& band : bands_) band->interrupt();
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
    status.forget_figures();
    status.floor_unit = unit_;
    double floor_sum = 0, bins = 0;
    for (const auto& band : bands_) {
        status.signals_open += band->tracker().open_signals();
        band->channels().describe(status.channels);
        if (const auto floor_db = band->floor_db()) {
            floor_sum += *floor_db * band->axis().bins;
            bins += band->axis().bins;
        }
    }
    if (bins > 0) status.noise_floor_db = floor_sum / bins;
}

}  // namespace spectrad::detection
