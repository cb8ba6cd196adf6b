#pragma once

#include "core/endpoint_address.h"
#include "core/spectra.h"
#include "formats/curve_keys.h"
#include "sinks/output.h"

namespace spectrad {

enum class Framing { json, raw, iq };

inline constexpr std::array<Named<Framing>, 3> framing_names{{
    {"json", Framing::json},
    {"raw", Framing::raw},
    {"iq", Framing::iq},
}};

/// What an output sends.
struct ZmqContent {
    Framing framing = Framing::json;
    std::optional<Trace> only_trace;  ///< With raw framing.
    bool pass_tags = false;
    std::optional<double> interval_s;
    std::optional<std::uint32_t> most_bins;  ///< In each range.
    bool in_bytes = false;

    bool is_shaped() const { return interval_s || most_bins || in_bytes; }
    bool operator==(const ZmqContent&) const = default;
};

struct ZmqOutputSettings {
    EndpointRole role = EndpointRole::bind;
    std::string address;  ///< From checked_endpoint().
    bool lossless = false;
    bool may_set_pace = false;  ///< There is no `lossless` key, so the source decides.
    std::optional<CurveSettings> curve;
    std::optional<std::uint32_t> queue;
    ZmqContent content;
};

ZmqOutputSettings read_zmq_settings(const config::Section& section, const OutputContext& context);

/// What lossy queues hold by default: `usual`, or as far as `most` for the sake of large spectra.
inline constexpr std::size_t usual_queue_bytes = 16 << 20, most_queue_bytes = 24 << 20;

/// An endpoint that a config names, and what its pipelines will send there.
struct EndpointNeed {
    ZmqOutputSettings settings;
    std::size_t largest_payload = 0;   ///< In bytes.
    std::size_t messages_at_once = 0;  ///< One result of each pipeline.
    bool sets_pace = false;            ///< All who send there keep the pace of its subscribers.

    std::size_t largest_message() const {
        constexpr std::size_t topic_and_header = 1024;
        return topic_and_header + largest_payload;
    }
    /// The messages that may wait for each subscriber.
    std::size_t queue_length() const;
};

}  // namespace spectrad
