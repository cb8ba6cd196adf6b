#pragma once

#include <poll.h>
#include <sys/socket.h>

#include <functional>
#include <future>
#include <span>
#include <vector>

#include "core/clock.h"
#include "core/endpoint_address.h"
#include "core/file_descriptor.h"

namespace spectrad::network {

/// Looks a name up afresh each time, since a server may move, but waits only so long.
class Resolver {
public:
    using LookUp = std::function<std::vector<SocketAddress>(const HostAndPort&)>;

    explicit Resolver(HostAndPort name, LookUp how = look_up)
        : name_{std::move(name)}, look_up_{std::move(how)} {}

    /// Throws at the deadline. The look-up then goes on, and the next call takes its answer.
    std::vector<SocketAddress> resolve(SteadyClock::time_point deadline);

private:
    HostAndPort name_;
    LookUp look_up_;
    std::future<std::vector<SocketAddress>> answer_;
};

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
