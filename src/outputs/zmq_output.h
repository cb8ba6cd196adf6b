#pragma once

#include <map>
#include <memory>

#include "outputs/endpoint_address.h"
#include "outputs/output.h"

namespace zmq {
class context_t;
}

namespace spectrad {

class ZmqEndpoint;

struct ZmqOutputSettings {
    EndpointRole role = EndpointRole::bind;
    std::string address;  ///< From checked_endpoint().
    bool lossless = false;

    auto endpoint() const { return std::pair{role, address}; }
};

/// The messages that an endpoint queues for each subscriber.
std::size_t queue_length(const ZmqOutputSettings& settings, std::uint32_t most_bins);

/// The daemon's publishing sockets. They outlive pipelines, since binding again straight after a
/// close can fail.
class ZmqPublisher {
public:
    ZmqPublisher();
    ~ZmqPublisher();

    /// An output on the endpoint, which the first call opens. `most_bins` is the length of the
    /// longest spectrum that any pipeline will send there. Throws if the endpoint cannot be had.
    std::unique_ptr<Output> open(const ZmqOutputSettings& settings, std::uint32_t most_bins,
                                 const Identity& identity, std::span<const Trace> traces);

    /// Closes every endpoint, and waits until subscribers have what was queued: for at most a
    /// second, but without limit on a lossless endpoint. Whatever is published afterwards is
    /// dropped.
    void close();

private:
    std::unique_ptr<zmq::context_t> context_;
    std::map<std::pair<EndpointRole, std::string>, std::shared_ptr<ZmqEndpoint>> endpoints_;
};

}  // namespace spectrad
