#include "core/endpoint_address.h"

#include <fmt/core.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "core/errors.h"
#include "core/file_descriptor.h"
#include "core/text.h"

namespace spectrad {
namespace {

SocketAddress socket_address_in(const void* address, std::size_t size) {
    SocketAddress place{.size = static_cast<socklen_t>(size)};
    std::memcpy(&place.storage, address, size);
    if (place.storage.ss_family == AF_INET)
        place.is_private = ntohl(static_cast<const sockaddr_in*>(address)->sin_addr.s_addr) >> 24 ==
                           IN_LOOPBACKNET;
    if (place.storage.ss_family == AF_INET6)
        place.is_private =
            IN6_IS_ADDR_LOOPBACK(&static_cast<const sockaddr_in6*>(address)->sin6_addr);
    return place;
}

/// getaddrinfo()'s error, or 0.
int find_addresses(const HostAndPort& name, int flags, std::vector<SocketAddress>& addresses) {
    // The socket type only keeps each address from being listed once for every type.
    const addrinfo hints{.ai_flags = AI_NUMERICSERV | flags, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    const int error =
        ::getaddrinfo(name.host.c_str(), std::to_string(name.port).c_str(), &hints, &found);
    if (error) return error;
    for (const auto* entry = found; entry; entry = entry->ai_next) {
        // /etc/hosts may give one address twice.
        const auto same = [&](const SocketAddress& known) {
            return known.size == entry->ai_addrlen &&
                   std::memcmp(known.get(), entry->ai_addr, known.size) == 0;
        };
        if (std::ranges::none_of(addresses, same))
            addresses.push_back(socket_address_in(entry->ai_addr, entry->ai_addrlen));
    }
    ::freeaddrinfo(found);
    return 0;
}

}  // namespace

HostAndPort parse_address(std::string_view text) {
    text = trimmed(text);
    const auto refusal = [&](std::string_view cause) {
        return InputError{fmt::format("'{}' is not HOST:PORT: {}", printable(text), cause)};
    };
    if (text.find("://") != text.npos) throw refusal("leave out what comes before the host");
    const auto colon = text.rfind(':');
    if (colon == text.npos || text.ends_with(']')) throw refusal("it has no port");

    auto host = text.substr(0, colon);
    if (host.starts_with('[') && host.ends_with(']'))
        host = host.substr(1, host.size() - 2);
    else if (host.find_first_of(":[]") != host.npos)
        throw refusal("it has a malformed host; an IPv6 address goes in brackets");
    if (host.empty()) throw refusal("it has no host");
    if (std::ranges::any_of(host,
                            [](unsigned char letter) { return letter <= ' ' || letter == '/'; }))
        throw refusal("it has a malformed host, with a space, a slash or a control character");

    std::uint16_t port = 0;
    const auto* const end = text.data() + text.size();
    const auto parsed = std::from_chars(text.data() + colon + 1, end, port);
    if (parsed.ptr != end || port == 0) throw refusal("it needs a port from 1 to 65535");
    return {std::string{host}, port};
}

std::vector<SocketAddress> look_up(const HostAndPort& name) {
    std::vector<SocketAddress> addresses;
    if (const int error = find_addresses(name, 0, addresses))
        throw std::runtime_error{
            fmt::format("cannot look up '{}': {}", name.host, ::gai_strerror(error))};
    return addresses;
}

std::string checked_endpoint(std::string_view address, EndpointRole role) {
    const auto refusal = [address](std::string_view why) {
        return InputError{fmt::format("'{}' {}", printable(address), why)};
    };
    constexpr std::size_t scheme_length = 6;
    const auto scheme = lower_case(address.substr(0, scheme_length));
    if ((scheme != "tcp://" && scheme != "ipc://") || address.size() == scheme_length ||
        printable(address) != address)
        throw refusal("is not an endpoint, such as tcp://127.0.0.1:5555 or ipc:///tmp/spectra");
    const auto rest = address.substr(scheme_length);
    if (scheme == "ipc://") {
        constexpr auto longest = sizeof sockaddr_un{}.sun_path - 1;
        if (rest.size() > longest)
            throw refusal(fmt::format("has a path of more than {} bytes", longest));
        return scheme + std::string{rest};
    }

    auto [host, port] = parse_address(rest);
    if (host == "*" && role == EndpointRole::connect)
        throw refusal("needs a host to connect to in place of '*', which is for 'bind'");
    if (host == "*") host = "0.0.0.0";
    // ZeroMQ binds only to addresses and interfaces, not to names.
    if (lower_case(host) == "localhost") host = "127.0.0.1";
    if (host.find(':') != host.npos) host = '[' + host + ']';
    return fmt::format("tcp://{}:{}", host, port);
}

SocketAddress socket_address_of(std::string_view endpoint) {
    const auto rest = endpoint.substr(std::size("tcp://") - 1);
    if (endpoint.starts_with("ipc://")) {
        sockaddr_un address{.sun_family = AF_UNIX};
        const auto length = rest.copy(address.sun_path, sizeof address.sun_path - 1);
        if (rest.starts_with('@')) address.sun_path[0] = '\0';
        auto place = socket_address_in(&address, offsetof(sockaddr_un, sun_path) + length);
        place.is_private = !rest.starts_with('@');
        return place;
    }
    const auto name = parse_address(rest);
    std::vector<SocketAddress> addresses;
    if (find_addresses(name, AI_NUMERICHOST, addresses) != 0)
        throw InputError{
            fmt::format("'{}' needs an IP address in place of '{}'", endpoint, name.host)};
    return addresses.front();
}

void refuse_occupied_path(std::string_view endpoint) {
    if (!endpoint.starts_with("ipc://")) return;
    const std::string path{endpoint.substr(std::size("ipc://") - 1)};
    struct stat facts {};
    if (::lstat(path.c_str(), &facts) != 0) return;
    if (!S_ISSOCK(facts.st_mode)) throw std::runtime_error{"a file that is not a socket is there"};
    const auto place = socket_address_of(endpoint);
    const FileDescriptor probe{::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
    if (::connect(probe.get(), place.get(), place.size) == 0)
        throw std::runtime_error{"Address already in use"};
}

bool may_clash(std::string_view a, std::string_view b) {
    if (!a.starts_with("tcp://") || !b.starts_with("tcp://")) return a == b;
    return a.substr(a.rfind(':')) == b.substr(b.rfind(':'));
}

}  // namespace spectrad
