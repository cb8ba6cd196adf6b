#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "core/endpoint_address.h"
#include "formats/curve_keys.h"
#include "sinks/sink.h"

namespace spectrad {

class ZmqContext;
class ZmqEndpoint;

struct ZmqOutputSettings {
    EndpointRole role = EndpointRole::bind;
    std::string address;  ///< From checked_endpoint().
    bool lossless = false;
    std::optional<CurveSettings> curve;
    std::optional<Trace> raw_trace;  ///< With `framing: raw`, all that it sends.
    bool may_set_pace = false;       ///< There is no `lossless` key, so the source decides.

    auto endpoint() const { return std::pair{role, address}; }
};

/// An endpoint that a config names, and the longest spectrum that any pipeline will send there.
struct EndpointNeed {
    ZmqOutputSettings settings;
    std::uint32_t most_bins;
    bool sets_pace = false;  ///< All who send there keep the pace of its subscribers.
};

/// The messages that an endpoint queues for each subscriber.
std::size_t queue_length(const ZmqOutputSettings& settings, std::uint32_t most_bins);

/// The daemon's publishing sockets. They outlive pipelines, since binding again straight after a
/// close can fail.
class ZmqPublisher {
public:
    ZmqPublisher();
    ~ZmqPublisher();

    /// Opens those that are new, but disturbs none that is open, so one whose port is still held by
    /// another of ours is left to settle(). Throws if an endpoint cannot be had.
    void reserve(std::span<const EndpointNeed> needs);
    /// Makes these the only endpoints. Subscribers stay connected to each that can serve its new
    /// settings as it is. May wait for a port to be released, and throws as reserve() does.
    void settle(std::span<const EndpointNeed> needs);

    /// An output on an endpoint that is open. With `sets_pace` it gives subscribers a moment to
    /// join, and then waits for those that have.
    std::unique_ptr<Output> open(const ZmqOutputSettings& settings, const Identity& identity,
                                 std::span<const Trace> traces, bool sets_pace);

    /// Closes every endpoint, and waits until subscribers have what was queued: for at most a
    /// second, but without limit on one that sets the pace. Whatever is published afterwards is
    /// dropped.
    void close();

private:
    void add(const EndpointNeed& need, bool port_was_ours);
    bool holds_port_of(const ZmqOutputSettings& settings) const;

    std::mutex mutex_;
    std::unique_ptr<ZmqContext> context_;
    std::map<std::pair<EndpointRole, std::string>, std::shared_ptr<ZmqEndpoint>> endpoints_;
};

}  // namespace spectrad
