#pragma once

#include "config/config.h"

namespace spectrad::calibrate {

inline constexpr FftSettings baseline_fft{.size = 512};
/// The flat-top window reads a tone's level right wherever it falls between two bins.
inline constexpr FftSettings tone_fft{.size = 4096, .window = {WindowKind::flat_top}};

/// A source's mean spectrum in dBFS, for each of several stretches of time.
struct Hearing {
    Axis axis;
    std::vector<std::vector<float>> stretches;
    std::uint64_t frames = 0;
    double clipped_fraction = 0;
};

// Each of these throws InputError if what was heard would give a false calibration.

/// The passband's shape, from noise that was heard with baseline_fft.
std::vector<double> passband_in(const Hearing& hearing);

/// Whether a tone that far from the tuning is clear of both the DC spike and the filter's edges.
bool is_measurable(double position);

struct Tone {
    double frequency_hz;
    double level_dbfs;
};

/// The tone near that frequency, in what was heard with tone_fft.
Tone tone_in(const Hearing& hearing, double frequency_hz);

}  // namespace spectrad::calibrate
