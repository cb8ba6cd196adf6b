#include "core/resolver.h"

#include <fmt/core.h>
#include <netdb.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <thread>

#include "core/errors.h"

namespace spectrad::network {

std::optional<std::vector<SocketAddress>> Resolver::answer_by(SteadyClock::time_point deadline) {
    if (!answer_.valid()) {
        // getaddrinfo() cannot be interrupted, so it gets a thread that nobody has to wait for.
        std::packaged_task<std::vector<SocketAddress>()> task{
            [how = look_up_, name = name_] { return how(name); }};
        auto answer = task.get_future();
        std::thread{std::move(task)}.detach();
        answer_ = std::move(answer);
    }
    if (answer_.wait_until(deadline) != std::future_status::ready) return std::nullopt;
    return answer_.get();
}

std::vector<SocketAddress> Resolver::resolve(SteadyClock::time_point deadline) {
    if (auto answer = answer_by(deadline)) return std::move(*answer);
    throw std::runtime_error{fmt::format("cannot look up '{}': no answer yet", name_.host)};
}

std::optional<Resolver> resolver_for(std::string_view endpoint) {
    try {
        socket_address_of(endpoint);  // Takes only numbers, and looks nothing up.
        return std::nullopt;
    } catch (const InputError&) {
        const auto ipv4_first = [](const HostAndPort& name) {
            auto addresses = look_up(name);
            std::stable_partition(addresses.begin(), addresses.end(), [](const auto& address) {
                return address.storage.ss_family == AF_INET;
            });
            return addresses;
        };
        return Resolver{parse_address(endpoint.substr(std::size("tcp://") - 1)), ipv4_first};
    }
}

std::string endpoint_of(const SocketAddress& address) {
    if (address.storage.ss_family == AF_UNIX) {
        // The storage is longer than any path, and filled with zeros.
        const char* const path = reinterpret_cast<const sockaddr_un*>(address.get())->sun_path;
        return *path ? fmt::format("ipc://{}", path) : fmt::format("ipc://@{}", path + 1);
    }
    std::array<char, NI_MAXHOST> host{};
    std::array<char, NI_MAXSERV> port{};
    ::getnameinfo(address.get(), address.size, host.data(), host.size(), port.data(), port.size(),
                  NI_NUMERICHOST | NI_NUMERICSERV);
    if (address.storage.ss_family == AF_INET6)
        return fmt::format("tcp://[{}]:{}", host.data(), port.data());
    return fmt::format("tcp://{}:{}", host.data(), port.data());
}

}  // namespace spectrad::network
