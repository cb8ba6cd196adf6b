#pragma once

#include <string>
#include <string_view>
#include <vector>
#include <zmq.hpp>

namespace spectrad {

/// ZeroMQ takes an IPv6 address only when told to, and then also prefers IPv6 for host names.
inline void allow_ipv6_for(zmq::socket_ref socket, std::string_view address) {
    socket.set(zmq::sockopt::ipv6, address.starts_with("tcp://["));
}

/// A signal that lands on this thread is the event loop's business, not a failure here.
template <class Call>
auto despite_signals(Call call) {
    while (true) {
        try {
            return call();
        } catch (const zmq::error_t& error) {
            if (error.num() != EINTR) throw;
        }
    }
}

/// The parts of the next message, or none if there is no message.
inline std::vector<std::string> receive_parts(zmq::socket_ref socket, zmq::recv_flags wait) {
    std::vector<std::string> parts;
    for (zmq::message_t part; despite_signals([&] { return socket.recv(part, wait); });) {
        parts.push_back(part.to_string());
        if (!part.more()) break;
    }
    return parts;
}

}  // namespace spectrad
