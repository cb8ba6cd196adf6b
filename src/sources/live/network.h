#pragma once

#include <poll.h>
#include <sys/socket.h>

#include <span>
#include <vector>

#include "core/clock.h"
#include "core/endpoint_address.h"
#include "core/file_descriptor.h"
#include "core/resolver.h"

namespace spectrad::network {

/// A non-blocking TCP socket, connected to the first address that answers within `patience`.
FileDescriptor connect_to(const std::vector<SocketAddress>& addresses,
                          SteadyClock::duration patience);

/// True if the socket has one of poll()'s `events`, or an error, by the deadline.
bool wait_for(int socket, short events, SteadyClock::time_point deadline) noexcept;
bool wait_for(std::span<pollfd> any_of, SteadyClock::time_point deadline) noexcept;

/// For integer options of the level SOL_SOCKET.
bool set_option(int socket, int option, int value) noexcept;
int get_option(int socket, int option) noexcept;

}  // namespace spectrad::network
