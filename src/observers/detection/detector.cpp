#include "observers/detection/detector.h"

#include <cmath>

#include "observers/detection/band.h"

namespace spectrad::detection {

Detector::Detector(DetectSettings settings, const Framing& framing)
    : settings_{std::move(settings)}, framing_{framing} {}

Detector::~Detector() = default;

double Detector::threshold_db() const {
    return settings_.threshold_db.value_or(std::max(usual_threshold_db, noise_reach_db()));
}

void Detector::add(const Spectrum& spectrum) {
    const bool follows = follows_on(spectrum);
    if (!follows) close_all();
    auto& band = band_for(spectrum);
    if (!spectrum.swept || spectrum.swept->range == 0) advance_clock(spectrum, follows);
    next_sample_ = spectrum.first_sample + spectrum.frames * hop_of(spectrum);

    const auto noise = noise_of(spectrum, framing_.overlap);
    // A spectrum that a gap or the end has cut short is noisier than the threshold was chosen for.
    const bool cut_short = is_cut_short(spectrum);
    if (!cut_short) usual_reach_db_ = noise.reach;
    const double open_db = std::max<double>(threshold_db(), cut_short ? noise.reach : 0);
    const double keep_db = std::max(open_db - settings_.hysteresis_db, open_db / 2);
    band.add(spectrum.values, moment_, noise,
             {static_cast<float>(open_db), static_cast<float>(keep_db)}, cut_short);
}

std::uint64_t Detector::hop_of(const Spectrum& spectrum) const {
    const auto size = spectrum.axis.fft_size;
    return size - static_cast<std::uint32_t>(std::floor(size * framing_.overlap));
}

bool Detector::is_cut_short(const Spectrum& spectrum) const {
    if (spectrum.swept) return false;
    if (framing_.average) return spectrum.frames < *framing_.average;
    return static_cast<double>(spectrum.frames) + 0.5 <= framing_.interval_s *
                                                             spectrum.axis.sample_rate_hz /
                                                             static_cast<double>(hop_of(spectrum));
}

bool Detector::follows_on(const Spectrum& spectrum) const {
    return spectrum.lost_samples == 0 && (spectrum.swept || spectrum.first_sample == next_sample_);
}

/// A sweep is taken to last as long as the one before it did.
void Detector::advance_clock(const Spectrum& spectrum, bool follows) {
    const double dwell_s =
        static_cast<double>(spectrum.frames * hop_of(spectrum)) / spectrum.axis.sample_rate_hz;
    if (!spectrum.swept) {
        moment_ = {spectrum.time_ns, moment_.end_s(), dwell_s};
        return;
    }
    const bool measured = clock_trusted_ && follows && spectrum.time_ns > moment_.time_ns;
    const double period_s = measured ? static_cast<double>(spectrum.time_ns - moment_.time_ns) / 1e9
                                     : std::max(moment_.length_s, dwell_s);
    moment_ = {spectrum.time_ns, moment_.start_s + period_s, period_s};
    clock_trusted_ = true;
}

Band& Detector::band_for(const Spectrum& spectrum) {
    const std::size_t range = spectrum.swept ? spectrum.swept->range : 0;
    if (range < bands_.size() && bands_[range] && bands_[range]->axis() != spectrum.axis) reset();
    if (range >= bands_.size()) bands_.resize(range + 1);
    if (!bands_[range]) {
        bands_[range] = std::make_unique<Band>(settings_, spectrum, ledger_);
        power_unit_ = spectrum.axis.unit.starts_with("dBm") ? "dBm" : "dBFS";
    }
    return *bands_[range];
}

void Detector::close_all() {
    for (const auto& band : bands_)
        if (band) band->tracker().close_all();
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
        if (!band) continue;
        status.signals_open += band->tracker().open_signals();
        band->describe(status.channels);
    }
}

}  // namespace spectrad::detection
