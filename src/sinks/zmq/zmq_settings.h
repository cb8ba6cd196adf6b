#pragma once

#include "core/endpoint_address.h"
#include "core/spectra.h"
#include "formats/curve_keys.h"

namespace spectrad {

struct ZmqOutputSettings {
    EndpointRole role = EndpointRole::bind;
    std::string address;  ///< From checked_endpoint().
    bool lossless = false;
    std::optional<CurveSettings> curve;
    std::optional<Trace> raw_trace;  ///< With `framing: raw`, all that it sends.
    bool may_set_pace = false;       ///< There is no `lossless` key, so the source decides.
};

/// An endpoint that a config names, and the longest spectrum that any pipeline will send there.
struct EndpointNeed {
    ZmqOutputSettings settings;
    std::uint32_t most_bins;
    bool sets_pace = false;  ///< All who send there keep the pace of its subscribers.
};

/// The messages that an endpoint queues for each subscriber.
std::size_t queue_length(const ZmqOutputSettings& settings, std::uint32_t most_bins);

}  // namespace spectrad
