#pragma once

#include "core/frequency_range.h"
#include "core/spectra.h"
#include "core/window.h"
#include "engine/compute_settings.h"
#include "sources/live/radio_settings.h"

namespace spectrad::power {

/// What the flags mean.
struct Request {
    std::vector<FrequencyRange> bands;  ///< Ascending.
    double widest_bin_hz = 0;
    double interval_s = 10;
    std::optional<double> exit_after_s;  ///< `-1` is one interval.
    double crop = 0;
    WindowKind window = WindowKind::hann;
    Trace trace = Trace::mean;
    std::string file = "-";

    std::string device = "0", antenna;
    std::optional<int> channel;
    std::optional<double> rate_hz;
    Gain gain;
    double ppm = 0;
    int direct_sampling = 0;  ///< As librtlsdr counts: 0 is off, 1 the I input, 2 the Q input.
    bool offset_tuning = false, bias_tee = false;

    Backend backend = Backend::cpu;
    std::string gpu;
    std::vector<std::string> overrides;  ///< Each KEY=VALUE, for the config that all this makes.
};

/// Sweeps until the request or a signal ends that, and ends the process. Throws if it cannot begin.
[[noreturn]] void run(const Request& request);

}  // namespace spectrad::power
