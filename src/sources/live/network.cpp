#include "sources/live/network.h"

#include <algorithm>
#include <stdexcept>

#include "core/text.h"

namespace spectrad::network {

FileDescriptor connect_to(const std::vector<SocketAddress>& addresses,
                          SteadyClock::duration patience) {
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
    pollfd wanted{socket, events, 0};
    return wait_for({&wanted, 1}, deadline);
}

bool wait_for(std::span<pollfd> any_of, SteadyClock::time_point deadline) noexcept {
    for (;;) {
        const auto left =
            std::chrono::ceil<std::chrono::milliseconds>(deadline - SteadyClock::now());
        const int ready =
            ::poll(any_of.data(), any_of.size(), std::max(0, static_cast<int>(left.count())));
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
