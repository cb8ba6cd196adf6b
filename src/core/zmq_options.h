#pragma once

#include <string_view>
#include <zmq.hpp>

namespace spectrad {

/// ZeroMQ takes an IPv6 address only when told to, and then also prefers IPv6 for host names.
inline void allow_ipv6_for(zmq::socket_t& socket, std::string_view address) {
    socket.set(zmq::sockopt::ipv6, address.starts_with("tcp://["));
}

}  // namespace spectrad
