#pragma once

#include "cli/command.h"
#include "core/window.h"
#include "engine/compute_settings.h"
#include "sources/live/radio_settings.h"

namespace spectrad::cli::power {

/// The command line's words, as they were typed.
struct Flags {
    std::vector<std::string> ranges, overrides;
    std::string interval = "10", exit_after = "0", device = "0", gain = "auto", ppm = "0",
                window = "hann", crop = "25%", file = "-";
    std::string rate, filter, smoothing, threads, antenna, channel, backend, gpu;
    std::string direct_sampling = "0";
    bool single = false, peak = false, offset_tuning = false, bias_tee = false;

    std::vector<Argument> declare();
};

/// Command::parse by getopt's rules, which are rtl_power's: `-1Pg-5` is three flags, and the last
/// of a repeated flag holds.
bool parse_with_getopt(const Command& command, int argc, char** argv);

struct Band {
    double lower_hz, upper_hz, widest_bin_hz;
};

/// What the flags mean.
struct Request {
    std::vector<Band> bands;  ///< Ascending.
    double interval_s = 10;
    std::optional<double> exit_after_s;  ///< `-1` is one interval.
    Gain gain;
    double ppm = 0, crop = 0;
    std::optional<double> rate_hz;
    WindowKind window = WindowKind::hann;
    int direct_sampling = 0;  ///< As librtlsdr counts: 0 is off, 1 the I input, 2 the Q input.
    std::optional<int> channel;
    Backend backend = Backend::cpu;
};

/// Throws InputError, which names the flag. Logs a note on each flag that has no effect.
Request interpret(const Flags& flags);

}  // namespace spectrad::cli::power
