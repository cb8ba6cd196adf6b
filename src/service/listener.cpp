#include "service/listener.h"

#include <sys/stat.h>

#include <system_error>

#include "core/endpoint_address.h"

namespace spectrad {
namespace {

constexpr std::chrono::milliseconds period{100};
constexpr int most_in_period = 20;

/// Empty unless the address is that of a socket file.
std::string file_of(const std::string& address) {
    const bool is_file = address.starts_with("ipc://") && !address.starts_with("ipc://@");
    return is_file ? address.substr(std::size("ipc://") - 1) : "";
}

}  // namespace

FileDescriptor listen_on(const std::string& address) {
    const auto check = [](int result) {
        if (result < 0) throw std::system_error{errno, std::generic_category()};
    };
    const auto place = socket_address_of(address);
    FileDescriptor socket{
        ::socket(place.storage.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
    check(socket.get());
    const int on = 1;
    ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);

    const auto file = file_of(address);
    if (!file.empty()) {
        refuse_occupied_path(address);
        ::unlink(file.c_str());  // A socket that a killed daemon left behind.
    }
    check(::bind(socket.get(), place.get(), place.size));
    // Nobody can connect before listen(), so the umask's mode is never in force.
    if (!file.empty()) check(::chmod(file.c_str(), 0660));
    check(::listen(socket.get(), 128));
    return socket;
}

void Listener::move_to(const std::optional<std::string>& address) {
    if (address == address_) return;
    if (!address) return close();
    if (address_ && may_clash(*address_, *address)) close();
    FileDescriptor socket;
    try {
        socket = listen_on(*address);
    } catch (const std::exception& error) {
        throw std::runtime_error{"cannot bind " + *address + ": " + error.what()};
    }
    adopt(*address, std::move(socket));
}

void Listener::adopt(const std::string& address, FileDescriptor socket) {
    close();
    socket_ = std::move(socket);
    address_ = address;
    watch();
}

void Listener::close() noexcept {
    pause_.cancel();
    watch_.reset();
    if (const auto file = file_of(address_.value_or("")); !file.empty()) ::unlink(file.c_str());
    socket_ = {};
    address_.reset();
}

void Listener::watch() {
    watch_.emplace(loop_, socket_.get(), [this] { accept(); });
}

/// An accept that fails counts too, so a lack of descriptors makes no busy loop.
void Listener::accept() {
    const auto now = SteadyClock::now();
    if (now >= period_end_) {
        period_end_ = now + period;
        accepted_in_period_ = 0;
    }
    if (++accepted_in_period_ >= most_in_period) {
        watch_.reset();
        pause_.start(period_end_ - now, [this] { watch(); });
    }
    FileDescriptor peer{::accept4(socket_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)};
    try {
        if (peer) handler_(std::move(peer));
    } catch (const std::exception&) {
        // Out of memory or descriptors: the client sees its connection close, and may try again.
    }
}

}  // namespace spectrad
