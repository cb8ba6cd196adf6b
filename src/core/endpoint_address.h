#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace spectrad {

struct HostAndPort {
    std::string host;  ///< Without brackets.
    std::uint16_t port = 0;
};

/// Reads `HOST:PORT` or `[IPV6]:PORT`. Throws InputError.
HostAndPort parse_address(std::string_view text);

enum class EndpointRole { bind, connect };

/// Checks a ZeroMQ address and returns it in one spelling, so that equal endpoints compare equal.
/// Throws InputError.
std::string checked_endpoint(std::string_view address, EndpointRole role);

struct SocketAddress {
    sockaddr_storage storage{};
    socklen_t size = 0;
    bool is_private = false;  ///< On loopback, or a file with permissions.

    const sockaddr* get() const noexcept { return reinterpret_cast<const sockaddr*>(&storage); }
};

/// Blocks for as long as the system's resolver does. Gives at least one address, or throws.
std::vector<SocketAddress> look_up(const HostAndPort& name);

/// Of a checked address. Throws InputError if its host is a name.
SocketAddress socket_address_of(std::string_view endpoint);

/// Binding an ipc:// address deletes whatever has the path, be it a user's file or another daemon's
/// socket. This throws if there is either.
void refuse_occupied_path(std::string_view endpoint);

/// Whether two checked addresses might not both be bound: they have one TCP port, or one path.
bool may_clash(std::string_view a, std::string_view b);

}  // namespace spectrad
