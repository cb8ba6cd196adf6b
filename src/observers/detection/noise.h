#pragma once

#include "core/spectra.h"

namespace spectrad::detection {

/// What Gaussian noise does to one bin of a trace. All are in dB.
struct Noise {
    float bias = 0;    ///< The floor, less the mean of the bin's decibels.
    float spread = 0;  ///< Their standard deviation.
    float reach = 0;   ///< How far over the floor one value in a billion gets.
    /// Neighbouring bins are alike: this many count as one.
    float alike_bins = 1;
};

Noise noise_of(const Spectra& spectra, Trace trace);

}  // namespace spectrad::detection
