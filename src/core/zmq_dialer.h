#pragma once

#include <optional>
#include <string>
#include <zmq.hpp>

#include "core/log.h"

namespace spectrad {

/// Keeps a socket connected. ZeroMQ tries again when a connection is lost, but gives up for good,
/// and silently, once a peer has refused its key or has broken the protocol.
///
/// It belongs to whichever thread has the socket, and must be destroyed before that is closed.
class ZmqDialer {
public:
    /// Connects. Throws zmq::error_t.
    ZmqDialer(zmq::context_t& context, zmq::socket_ref socket, std::string address);
    ZmqDialer(const ZmqDialer&) = delete;
    ZmqDialer& operator=(const ZmqDialer&) = delete;
    ~ZmqDialer();

    struct News {
        log::Level level;
        std::string text;
    };
    /// Call every few seconds at least; never waits. Returns what to log, which is seldom.
    std::optional<News> tend();
    /// In place of tend(). ZeroMQ hangs up on a peer whose message is too long, with no error. It
    /// shows only as a good connection that ends and, unlike a broken one, is not tried again.
    bool has_hung_up();

private:
    std::optional<int> next_event();
    void note(int event);
    void dial_again();
    void stop_events();

    static constexpr std::chrono::milliseconds first_pause{500}, longest_pause{8000};

    zmq::socket_ref socket_;
    const std::string address_;
    zmq::socket_t events_;
    std::optional<SteadyClock::time_point> dial_at_;
    std::chrono::milliseconds pause_ = first_pause;
    const char* trouble_ = nullptr;  ///< Since the last tend() or good handshake.
    bool linked_ = false, lost_link_ = false, warned_ = false;
    log::RateLimit warning_;
};

/// ZeroMQ looks a host name up at every try, on the thread that serves all of a context's sockets.
/// So for a name, this makes the tries ever rarer.
void spare_the_resolver(zmq::socket_ref socket, const std::string& address);

}  // namespace spectrad
