#pragma once

#include <map>
#include <mutex>
#include <thread>

#include "core/zmq_options.h"
#include "formats/curve_keys.h"

namespace spectrad {

/// A ZeroMQ context that checks its CURVE servers' clients against their allow-lists. The thread
/// that does so starts with the first such server.
class ZmqContext {
public:
    ZmqContext() = default;
    ~ZmqContext() { close(); }

    /// A socket that is not yet bound or connected. A server admits whom `domain` admits.
    zmq::socket_t make_socket(zmq::socket_type type, const std::optional<CurveSettings>& curve,
                              const std::string& domain = {});

    /// Sets whom a domain admits from now on. Without CURVE settings it is forgotten.
    void admit(const std::string& domain, const std::optional<CurveSettings>& curve);

    zmq::context_t& get() noexcept { return context_; }

    /// Waits until every socket has been closed and has lingered.
    void close();

private:
    void start_gatekeeper();
    void answer(zmq::socket_t& requests);

    zmq::context_t context_;
    std::mutex mutex_;
    std::map<std::string, std::optional<CurveKeys>, std::less<>> domains_;
    std::thread gatekeeper_;
};

}  // namespace spectrad
