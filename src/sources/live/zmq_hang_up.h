#pragma once

#include <cstring>
#include <optional>
#include <string>
#include <zmq.hpp>

#include "core/clock.h"

namespace spectrad {

/// libzmq hangs up on a sender whose message is too long, and returns no error. It shows only as
/// a connection that ends after a good handshake and, unlike a broken one, is not tried again.
class HangUpWatch {
public:
    /// Before `socket` connects.
    void start(zmq::context_t& context, zmq::socket_t& socket) {
        // An address is freed only some time after its socket is closed.
        const auto address = "inproc://events-" + std::to_string(++starts_);
        constexpr int wanted =
            ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_CONNECT_RETRIED;
        if (::zmq_socket_monitor(socket.handle(), address.c_str(), wanted)) throw zmq::error_t{};
        events_ = zmq::socket_t{context, zmq::socket_type::pair};
        events_.set(zmq::sockopt::linger, 0);
        events_.connect(address);
        greeted_ = false;
        ended_.reset();
    }

    /// Before `socket` closes, since libzmq would block on an event that nobody takes.
    void stop(zmq::socket_t& socket) noexcept {
        if (socket) ::zmq_socket_monitor(socket.handle(), nullptr, 0);
        events_.close();
    }

    bool hung_up() {
        // An event is a frame that starts with its number, and then a frame with an address.
        while (::zmq_msg_recv(frame_.handle(), events_.handle(), ZMQ_DONTWAIT) >= 0) {
            std::uint16_t event = 0;
            if (!frame_.more() || frame_.size() < sizeof event) continue;
            std::memcpy(&event, frame_.data(), sizeof event);
            ended_.reset();
            if (event == ZMQ_EVENT_DISCONNECTED && greeted_) ended_ = SteadyClock::now();
            greeted_ = event == ZMQ_EVENT_HANDSHAKE_SUCCEEDED;
        }
        return ended_ && SteadyClock::now() - *ended_ > std::chrono::milliseconds{500};
    }

private:
    zmq::socket_t events_;
    zmq::message_t frame_;
    std::uint64_t starts_ = 0;
    bool greeted_ = false;
    std::optional<SteadyClock::time_point> ended_;
};

}  // namespace spectrad
