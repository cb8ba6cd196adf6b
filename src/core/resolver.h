#pragma once

#include <functional>
#include <future>
#include <optional>
#include <vector>

#include "core/clock.h"
#include "core/endpoint_address.h"

namespace spectrad::network {

/// Looks a name up afresh each time, since a server may move, but waits only so long.
class Resolver {
public:
    using LookUp = std::function<std::vector<SocketAddress>(const HostAndPort&)>;

    explicit Resolver(HostAndPort name, LookUp how = look_up)
        : name_{std::move(name)}, look_up_{std::move(how)} {}

    /// Nothing at the deadline. The look-up then goes on, and the next call takes its answer.
    /// Throws if the look-up fails.
    std::optional<std::vector<SocketAddress>> answer_by(SteadyClock::time_point deadline);
    /// Likewise, but throws at the deadline.
    std::vector<SocketAddress> resolve(SteadyClock::time_point deadline);

private:
    HostAndPort name_;
    LookUp look_up_;
    std::future<std::vector<SocketAddress>> answer_;
};

/// For a checked ZeroMQ endpoint whose host is a name. It gives IPv4 addresses first, since ZeroMQ
/// servers take no others unless they are told to.
///
/// ZeroMQ must not be given the name: it would look it up at every try, on the one thread that
/// serves all of a context's sockets, and in only one family of addresses.
std::optional<Resolver> resolver_for(std::string_view endpoint);

/// As ZeroMQ spells it.
std::string endpoint_of(const SocketAddress& address);

}  // namespace spectrad::network
