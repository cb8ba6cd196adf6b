#include "core/endpoint_address.h"

#include <fmt/core.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "core/errors.h"
#include "core/file_descriptor.h"
#include "core/text.h"

namespace spectrad {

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

    const auto colon = rest.rfind(':');
    if (colon == std::string_view::npos || colon == 0) throw refusal("needs a host and a port");
    std::string host{rest.substr(0, colon)};
    const auto digits = rest.substr(colon + 1);
    std::uint16_t port = 0;
    const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), port);
    if (parsed.ec != std::errc{} || parsed.ptr != digits.data() + digits.size() || port == 0)
        throw refusal("needs a port from 1 to 65535");
    if (host.find_first_of(host.starts_with('[') && host.ends_with(']') ? " /" : " /:[]") !=
        std::string::npos)
        throw refusal("has a malformed host");
    if (host == "*" && role == EndpointRole::connect)
        throw refusal("names no host to connect to; '*' is for 'bind'");
    if (host == "*") host = "0.0.0.0";
    // ZeroMQ binds only to addresses and interfaces, not to names.
    if (lower_case(host) == "localhost") host = "127.0.0.1";
    return fmt::format("tcp://{}:{}", host, port);
}

SocketAddress socket_address_of(std::string_view endpoint) {
    SocketAddress place;
    const auto keep = [&](const void* address, std::size_t size) {
        std::memcpy(&place.storage, address, size);
        place.size = static_cast<socklen_t>(size);
    };
    const auto rest = endpoint.substr(std::size("tcp://") - 1);
    if (endpoint.starts_with("ipc://")) {
        sockaddr_un address{.sun_family = AF_UNIX};
        const auto length = rest.copy(address.sun_path, sizeof address.sun_path - 1);
        place.is_private = !rest.starts_with('@');
        if (!place.is_private) address.sun_path[0] = '\0';
        keep(&address, offsetof(sockaddr_un, sun_path) + length);
        return place;
    }

    std::string host{rest.substr(0, rest.rfind(':'))};
    const std::string port{rest.substr(host.size() + 1)};
    if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
    const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (::getaddrinfo(host.c_str(), port.c_str(), &hints, &found) != 0)
        throw InputError{fmt::format("'{}' needs an IP address in place of '{}'", endpoint, host)};
    keep(found->ai_addr, found->ai_addrlen);
    if (found->ai_family == AF_INET) {
        const auto ip = ntohl(reinterpret_cast<sockaddr_in*>(found->ai_addr)->sin_addr.s_addr);
        place.is_private = ip >> 24 == IN_LOOPBACKNET;
    } else {
        const auto& ip = reinterpret_cast<sockaddr_in6*>(found->ai_addr)->sin6_addr;
        place.is_private = IN6_IS_ADDR_LOOPBACK(&ip);
    }
    ::freeaddrinfo(found);
    return place;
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
