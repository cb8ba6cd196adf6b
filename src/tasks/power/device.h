#pragma once

#include "core/settings/node.h"
#include "tasks/power/request.h"

namespace spectrad::power {

/// What `-d` names.
struct NamedRadio {
    std::string_view type;  ///< Of its source.
    std::string place;      ///< That source's `address` or `device`.
    /// The tuner of an RTL stick that was named by its index or serial.
    std::optional<std::string> stick_tuner;

    /// A stick gets its nearest step, as under rtl_power.
    Gain gain_for(Gain wanted) const;
};

/// Throws if it is an RTL stick that is not there.
NamedRadio radio_named(const std::string& name);

/// The keys of a config's `source` for `-d` and the radio's flags.
/// Throws InputError, or another exception if `-d` names an RTL stick that is not there.
/// `hop_samples` is how many pass from one retune to the next.
std::vector<config::Node> source_keys(const Request& request, double hop_samples);

/// The rates of a radio that has no others, in ascending order. Empty for any other radio,
/// and if the request names a rate.
std::vector<double> only_rates_hz(const Request& request);

}  // namespace spectrad::power
