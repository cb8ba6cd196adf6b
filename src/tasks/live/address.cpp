#include "tasks/live/address.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <ifaddrs.h>
#include <net/if.h>

#include <array>
#include <system_error>

#include "core/endpoint_address.h"
#include "core/errors.h"
#include "core/text.h"
#include "service/listener.h"

namespace spectrad::live {
namespace {

constexpr std::string_view tcp_scheme = "tcp://";

std::vector<std::string> own_addresses() {
    std::vector<std::string> addresses;
    ifaddrs* all = nullptr;
    if (::getifaddrs(&all) != 0) return addresses;
    for (const auto* one = all; one; one = one->ifa_next) {
        if (!one->ifa_addr || one->ifa_addr->sa_family != AF_INET ||
            (one->ifa_flags & (IFF_RUNNING | IFF_LOOPBACK)) != IFF_RUNNING)
            continue;
        std::array<char, INET_ADDRSTRLEN> text{};
        const auto* const address = reinterpret_cast<const sockaddr_in*>(one->ifa_addr);
        addresses.emplace_back(::inet_ntop(AF_INET, &address->sin_addr, text.data(), text.size()));
    }
    ::freeifaddrs(all);
    return addresses;
}

}  // namespace

Listen::Listen(std::string text) : address{lower_case(trimmed(text))} {
    if (address.empty()) address = "localhost";
    if (address.find_first_not_of("0123456789") == std::string::npos)
        address = "localhost:" + address;
    any_port = address.ends_with(']') || address.find(':') == std::string::npos;
    if (any_port) address += ":8080";
    if (address.starts_with("localhost:")) address.replace(0, address.find(':'), "127.0.0.1");
    try {
        socket_address_of(checked_endpoint(std::string{tcp_scheme} + address, EndpointRole::bind));
    } catch (const InputError&) {
        throw InputError{fmt::format(
            "--listen {}: expected an IP address, a port or both, such as 0.0.0.0:8080", text)};
    }
}

FileDescriptor open_page_socket(std::string& endpoint, bool any_port) {
    const auto colon = endpoint.rfind(':');
    const int first = std::stoi(endpoint.substr(colon + 1)), last = any_port ? first + 99 : first;
    for (int port = first;; ++port) {
        endpoint = fmt::format("{}:{}", endpoint.substr(0, colon), port);
        try {
            return listen_on(endpoint);
        } catch (const std::system_error& error) {
            if (port < last && error.code() == std::errc::address_in_use) continue;
            throw std::runtime_error{
                fmt::format("cannot serve the page at {}: {}; --listen names another place",
                            endpoint.substr(tcp_scheme.size()), error.what())};
        }
    }
}

std::vector<std::string> urls_of(const std::string& endpoint) {
    const auto colon = endpoint.rfind(':');
    std::vector hosts{endpoint.substr(tcp_scheme.size(), colon - tcp_scheme.size())};
    if (hosts[0] == "*" || hosts[0] == "0.0.0.0" || hosts[0] == "[::]") {
        hosts = own_addresses();
        hosts.emplace_back("127.0.0.1");
    }
    for (auto& host : hosts) host = fmt::format("http://{}{}/", host, endpoint.substr(colon));
    return hosts;
}

}  // namespace spectrad::live
