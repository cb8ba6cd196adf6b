#pragma once

#include <nlohmann/json_fwd.hpp>

#include "formats/curve_keys.h"

namespace spectrad {

/// A daemon's reply to one request: an object with a boolean `ok`. Throws if there is none.
nlohmann::ordered_json ask_daemon(const std::string& endpoint,
                                  const std::optional<CurveSettings>& curve,
                                  const std::string& request, double timeout_s);

}  // namespace spectrad
