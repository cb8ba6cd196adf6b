#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "sources/live/radio_settings.h"
#include "sources/source.h"

namespace spectrad {

struct SoapySettings {
    /// Pairs keep the config's order, in which they are applied.
    using Pairs = std::vector<std::pair<std::string, std::string>>;

    std::string device;  ///< Such as "driver=rtlsdr,serial=7". Empty takes the first radio found.
    RadioSettings radio;
    std::uint32_t channel = 0;
    std::optional<std::string> antenna;
    std::optional<double> bandwidth_hz;
    std::vector<std::pair<std::string, double>> gains_db;  ///< By stage, after the overall gain.
    Pairs driver_settings;
    Pairs stream_args;
    /// How much is discarded after a retune. The default is two of the driver's buffers plus 50 ms,
    /// or plus 10 ms in a sweep of an RTL stick.
    std::optional<double> settle_s;

    SoapySettings with_gain(Gain gain) const {
        auto changed = *this;
        changed.radio.gain = gain;
        changed.gains_db.clear();
        return changed;
    }
    bool operator==(const SoapySettings&) const = default;
};

/// Samples from any radio that has a SoapySDR module.
std::unique_ptr<Source> make_source(const SoapySettings& settings, const Tuning& tuning);

}  // namespace spectrad
