#pragma once

#include <optional>
#include <string>
#include <vector>
#include <zmq.hpp>

#include "core/log.h"
#include "core/resolver.h"

namespace spectrad {

/// Keeps a socket connected. ZeroMQ tries again when a connection is lost, but gives up for good,
/// and silently, once a peer has refused its key or has broken the protocol.
/// A host name is looked up here, and each of its addresses is tried in turn.
///
/// It belongs to whichever thread has the socket, and must be destroyed before that is closed.
class ZmqDialer {
public:
    /// Takes a checked address, and connects. Throws zmq::error_t.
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
    /// These two are as of the last such call.
    bool is_linked() const noexcept { return linked_; }
    std::optional<std::string> problem() const;

private:
    std::optional<int> next_event();
    void note(int event);
    void try_next_address();
    void dial(const std::string& numeric_address);
    void dial_again();
    void set_trouble(std::string trouble);
    void stop_events();

    static constexpr std::chrono::milliseconds first_pause{500}, longest_pause{8000};

    zmq::socket_ref socket_;
    const std::string address_;
    zmq::socket_t events_;
    std::optional<network::Resolver> resolver_;
    std::vector<SocketAddress> untried_;
    SteadyClock::time_point next_address_at_;
    std::string dialed_;  ///< Empty until a name has been looked up.
    std::optional<SteadyClock::time_point> dial_at_;
    std::chrono::milliseconds pause_ = first_pause;
    std::string trouble_;  ///< The latest since the last good handshake, if any.
    bool trouble_is_news_ = false;
    bool linked_ = false, lost_link_ = false, warned_ = false;
    log::RateLimit warning_;
};

}  // namespace spectrad
