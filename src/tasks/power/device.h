#pragma once

#include "tasks/power/request.h"

namespace spectrad::power {

/// A flag's value as a YAML scalar. Throws InputError.
std::string yaml_text(std::string_view flag, std::string_view text);

/// The keys of a config's `source` for `-d` and the radio's flags, as YAML's `key: value, ...`.
/// Throws InputError, or another exception if `-d` names an RTL stick that is not there.
/// `hop_samples` is how many pass from one retune to the next.
std::string source_keys(const Request& request, double hop_samples);

/// The rates of a radio that has no others, in ascending order. Empty for any other radio.
std::vector<double> only_rates_hz(const Request& request);

}  // namespace spectrad::power
