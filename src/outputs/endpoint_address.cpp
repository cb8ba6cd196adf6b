#include "outputs/endpoint_address.h"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <charconv>
#include <cstdint>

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

void refuse_occupied_path(std::string_view endpoint) {
    if (!endpoint.starts_with("ipc://")) return;
    const std::string path{endpoint.substr(std::size("ipc://") - 1)};
    struct stat facts {};
    if (::lstat(path.c_str(), &facts) != 0) return;
    if (!S_ISSOCK(facts.st_mode)) throw std::runtime_error{"a file that is not a socket is there"};
    sockaddr_un address{.sun_family = AF_UNIX};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    const FileDescriptor probe{::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
    if (::connect(probe.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0)
        throw std::runtime_error{"Address already in use"};
}

bool may_clash(std::string_view a, std::string_view b) {
    if (!a.starts_with("tcp://") || !b.starts_with("tcp://")) return a == b;
    return a.substr(a.rfind(':')) == b.substr(b.rfind(':'));
}

}  // namespace spectrad
