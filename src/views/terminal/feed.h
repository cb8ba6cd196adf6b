#pragma once

#include "core/zmq_dialer.h"
#include "sinks/zmq/zmq_context.h"

namespace spectrad::watch {

using Parts = std::vector<std::string_view>;

/// A subscription that keeps itself connected.
class Feed {
public:
    /// No topics means all of them.
    Feed(std::string endpoint, const std::optional<CurveSettings>& curve,
         const std::vector<std::string>& topics);

    /// Empty if nothing came in time. The parts last until the next call.
    Parts receive(std::chrono::milliseconds patience);
    std::optional<ZmqDialer::News> tend() { return dialer_.tend(); }

    const std::string& endpoint() const { return endpoint_; }
    zmq::socket_ref socket() { return socket_; }

private:
    const std::string endpoint_;
    ZmqContext context_;
    zmq::socket_t socket_;
    ZmqDialer dialer_;
    std::vector<zmq::message_t> parts_;
};

bool admits_spectra(std::string_view prefix);

/// Adds the prefixes for the status and events of the pipelines whose spectra these admit.
std::vector<std::string> with_status_and_events(const std::vector<std::string>& prefixes);

}  // namespace spectrad::watch
