#pragma once

#include "core/endpoint_address.h"
#include "core/settings/section.h"
#include "formats/curve_keys.h"

namespace spectrad::config {

extern const KeyGroup curve_keys;

/// The `curve` of an output or of `control`, with its key files read.
std::optional<CurveSettings> read_curve(const Section& owner, EndpointRole role,
                                        const std::filesystem::path& folder);

}  // namespace spectrad::config
