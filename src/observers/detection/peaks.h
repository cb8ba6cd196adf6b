#pragma once

#include <span>

#include "observers/detection/bins.h"

namespace spectrad::detection {

/// What a `max` trace tells of a signal that was found in the `mean`.
class Peaks {
public:
    struct Reading {
        float db = 0;
        bool gappy = false;  ///< It was off for most of the spectrum.
    };

    /// For a pipeline that lacks one of the two.
    Peaks() = default;
    /// `noise_bins` is the window's noise bandwidth.
    Peaks(std::span<const float> mean, std::span<const float> max, double frames,
          double noise_bins);

    /// `power` is the sum of those bins of `db`, and `peak_db` their greatest.
    Reading of(const Excerpt& db, Bins bins, float peak_db, double power) const;

private:
    std::span<const float> mean_, max_;
    double noise_bins_ = 1;
    float crest_db_ = 0;  ///< How far a steady signal in noise may get over its own mean.
};

}  // namespace spectrad::detection
