#pragma once

#include "tasks/measure/request.h"
#include "views/pictures/overall.h"

namespace spectrad::measure {

/// Tells the spectra that can answer a question from those that cannot.
class Suitability {
public:
    bool admits(const Question& question, const Axis& axis);
    /// Why the one that came nearest to the band was not admitted. It goes on from "the spectra ".
    const std::string& problem() const noexcept { return problem_; }

private:
    std::string problem_;
    double distance_hz_ = HUGE_VAL;
};

/// The mean power, over time, of spectra that have one axis.
class BandAverage {
public:
    /// Takes the mean trace of the first range. Throws InputError if the axis is a new one.
    void add(const Spectra& spectra);

    bool empty() const noexcept { return bins_.empty(); }
    const Axis& axis() const noexcept { return axis_; }
    double duration_s() const noexcept { return duration_s_; }
    /// For each bin, in the unit's full scale or milliwatts per hertz. NaN where there was none.
    std::vector<double> densities() const;

private:
    Axis axis_;
    std::vector<report::BinTotal> bins_;
    double duration_s_ = 0;
};

}  // namespace spectrad::measure
