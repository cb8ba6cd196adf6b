#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/gain.h"
#include "sources/live/soapy_device.h"

namespace spectrad::soapy {

/// Gains as the driver means them.
struct GainRequest {
    std::optional<Gain> overall;
    std::vector<std::pair<std::string, double>> stages_db;  ///< Set after the overall gain.

    bool empty() const noexcept { return !overall && stages_db.empty(); }
};

/// The middle of the radio's range. Empty if the driver gives no range.
GainRequest middle_gain(const Device& device);

/// Gives the gain that the radio then has, where more is louder, or none if that is not known.
/// Throws InputError for what the radio lacks.
std::optional<Gain> set_gains(const Device& device, const GainRequest& request,
                              std::vector<std::string>& warnings);

}  // namespace spectrad::soapy
