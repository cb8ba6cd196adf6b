#pragma once

#include "core/settings/node.h"
#include "tasks/power/request.h"

namespace spectrad::power {

/// The keys of a config's `source` for `-d` and the radio's flags.
/// Throws InputError, or another exception if `-d` names an RTL stick that is not there.
/// `hop_samples` is how many pass from one retune to the next.
std::vector<config::Node> source_keys(const Request& request, double hop_samples);

/// The rates of a radio that has no others, in ascending order. Empty for any other radio,
/// and if the request names a rate.
std::vector<double> only_rates_hz(const Request& request);

}  // namespace spectrad::power
