#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/sample_format.h"

namespace spectrad::soapy {

/// What a driver does with a sample rate.
enum class Rates {
    unknown,
    reported,     ///< The rate that it reports is the one that it has, listed or not.
    listed_only,  ///< It repeats any rate, but the radio has only those that it lists.
};

/// How the gains that a driver reports relate to the radio's.
enum class Gains {
    reported,
    reductions,  ///< 0 is the loudest.
    stages,      ///< It repeats what it was told, and the radio rounds each of `stages` down.
    rtl_tuner,   ///< It drops the tenths of a dB, and the tuner takes one of its steps.
};

/// Whether its own buffers are read in place of its stream. See DriverBuffers.
enum class Buffers { unused, unsigned_bytes, fragile_ring };

struct Stage {
    std::string_view name;
    double step_db, most_db;
    double middle_db;         ///< Its part of a gain in the middle of the radio's range.
    bool starts_off = false;  ///< So it is known without being set.
};

/// What a SoapySDR driver is known to do, beyond what it says of itself.
struct Driver {
    std::string_view name;
    SampleFormat format = SampleFormat::cs16;
    double clip_level = 1;
    Rates rates = Rates::unknown;
    Gains gains = Gains::reported;
    std::span<const Stage> stages;
    bool whole_ppm = false;         ///< It drops the fraction.
    bool echoes_frequency = false;  ///< It reports success though the tuner has not locked.
    bool rtl_stick = false;         ///< rtl_sticks.h applies.
    Buffers buffers = Buffers::unused;
    /// The stream's arguments in a sweep, the samples in a buffer then, and how long the tuner is
    /// given to lock.
    std::string_view sweep_stream_args;
    std::size_t sweep_buffer = 131'072;
    double sweep_lock_s = 0.05;
};

/// In any letter case. One that is not known gets the defaults, and no name.
const Driver& driver_named(std::string_view name);

using Arguments = std::map<std::string, std::string>;
/// "key=value, key=value", as SoapySDR reads it.
Arguments parse_arguments(std::string_view text);

struct ListedRates {
    std::vector<double> hz;  ///< Ascending.
    bool exclusive = false;  ///< Any other rate is refused.
};

/// Opens the radio that `device` names, for a moment. Throws if that cannot be done.
ListedRates listed_rates(const std::string& device);

}  // namespace spectrad::soapy
