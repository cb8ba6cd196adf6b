#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/frequency_range.h"
#include "core/gain.h"

namespace spectrad::live {

/// What the flags mean. An empty text stands for the default.
struct Request {
    double center_hz = 100e6;
    std::optional<FrequencyRange> sweep;  ///< Takes the place of `center_hz`.
    std::optional<double> rate_hz;
    std::optional<Gain> gain;
    std::string device, listen, history;
    std::vector<std::string> overrides;  ///< Each KEY=VALUE, for the config that all this makes.
};

/// Runs the daemon, and ends the process. Throws if it cannot begin.
[[noreturn]] void run(const Request& request, const std::function<void(std::string_view)>& print);

/// The same for `spectrad run`. If that needs a token, this makes its file.
std::string config_text(const Request& request);

}  // namespace spectrad::live
