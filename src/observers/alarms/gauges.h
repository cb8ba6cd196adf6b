#pragma once

#include <map>

#include "observers/alarms/settings.h"
#include "observers/band_power.h"

namespace spectrad {

/// What each of a pipeline's alarms measures, on one set of axes.
class AlarmGauges {
public:
    AlarmGauges(std::span<const AlarmSettings> alarms, std::vector<Axis> axes);

    const std::vector<Axis>& axes() const { return axes_; }
    /// Why that alarm cannot be measured on them, if it cannot.
    const std::optional<std::string>& problem(std::size_t alarm) const {
        return gauges_[alarm].problem;
    }
    /// The frequencies that it watches.
    FrequencyRange span(std::size_t alarm) const { return gauges_[alarm].span; }

    void take(const Spectra& spectra);
    /// In the spectra last taken: a power, or a ratio of two. For an alarm with no problem.
    double reading(std::size_t alarm, const Spectra& spectra) const noexcept;

private:
    /// A level for each bin of each axis, or `unknown`.
    using Aligned = std::vector<std::vector<float>>;
    struct Part {
        std::size_t range;
        BandPower::Span bins;
    };
    struct Gauge {
        FrequencyRange span;
        std::vector<Part> parts;
        const Aligned* reference = nullptr;
        std::optional<std::string> problem;
    };

    void place_reference(const AlarmSettings& alarm, Gauge& gauge);

    std::vector<Axis> axes_;
    std::vector<BandPower> powers_;
    std::map<const Reference*, Aligned> references_;
    std::vector<Gauge> gauges_;
};

}  // namespace spectrad
