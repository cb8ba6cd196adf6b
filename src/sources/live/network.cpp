#include "sources/live/network.h"

#include <fmt/core.h>
#include <netdb.h>
#include <poll.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <thread>

#include "core/errors.h"
#include "core/text.h"

namespace spectrad::network {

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
    else if (host.find(':') != host.npos)
        throw refusal("put an IPv6 address in brackets");
    if (host.empty()) throw refusal("it has no host");
    if (std::ranges::any_of(host, [](unsigned char letter) { return letter <= ' '; }))
        throw refusal("the host has a space or a control character in it");

    std::uint16_t port = 0;
    const auto* const end = text.data() + text.size();
    const auto parsed = std::from_chars(text.data() + colon + 1, end, port);
    if (parsed.ptr != end || port == 0) throw refusal("a port is a number from 1 to 65535");
    return {std::string{host}, port};
}

std::vector<Address> look_up(const HostAndPort& name) {
    // The socket type only keeps each address from being listed once for every type.
    const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (const int error =
            ::getaddrinfo(name.host.c_str(), std::to_string(name.port).c_str(), &hints, &found))
        throw std::runtime_error{
            fmt::format("cannot look up '{}': {}", name.host, ::gai_strerror(error))};
    const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner{found, ::freeaddrinfo};

    std::vector<Address> addresses;
    for (const auto* entry = found; entry; entry = entry->ai_next) {
        auto& address = addresses.emplace_back();
        address.size = entry->ai_addrlen;
        std::memcpy(&address.storage, entry->ai_addr, entry->ai_addrlen);
    }
    return addresses;
}

std::vector<Address> Resolver::resolve(SteadyClock::time_point deadline) {
    if (!answer_.valid()) {
        // getaddrinfo() cannot be interrupted, so it gets a thread that nobody has to wait for.
        std::packaged_task<std::vector<Address>()> task{
            [how = look_up_, name = name_] { return how(name); }};
        auto answer = task.get_future();
        std::thread{std::move(task)}.detach();
        answer_ = std::move(answer);
    }
    if (answer_.wait_until(deadline) != std::future_status::ready)
        throw std::runtime_error{fmt::format("cannot look up '{}': no answer yet", name_.host)};
    return answer_.get();
}

FileDescriptor connect_to(const std::vector<Address>& addresses, SteadyClock::duration patience) {
    int error = 0;
    for (const auto& address : addresses) {
        FileDescriptor socket{
            ::socket(address.storage.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
        if (socket && ::connect(socket.get(), address.get(), address.size) == 0) return socket;
        error = errno;
        if (error == EINPROGRESS)
            error = wait_for(socket.get(), POLLOUT, SteadyClock::now() + patience)
                        ? get_option(socket.get(), SO_ERROR)
                        : ETIMEDOUT;
        if (error == 0) return socket;
    }
    throw std::runtime_error{"cannot connect: " + error_text(error)};
}

bool wait_for(int socket, short events, SteadyClock::time_point deadline) noexcept {
    for (;;) {
        const auto left =
            std::chrono::ceil<std::chrono::milliseconds>(deadline - SteadyClock::now());
        pollfd wanted{socket, events, 0};
        const int ready = ::poll(&wanted, 1, std::max(0, static_cast<int>(left.count())));
        if (ready >= 0 || errno != EINTR) return ready > 0;
    }
}

bool set_option(int socket, int option, int value) noexcept {
    return ::setsockopt(socket, SOL_SOCKET, option, &value, sizeof value) == 0;
}

int get_option(int socket, int option) noexcept {
    int value = 0;
    socklen_t size = sizeof value;
    ::getsockopt(socket, SOL_SOCKET, option, &value, &size);
    return value;
}

}  // namespace spectrad::network
