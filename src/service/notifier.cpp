#include "service/notifier.h"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <charconv>
#include <cstddef>
#include <cstdlib>

#include "core/text.h"

namespace spectrad {
namespace {

std::string_view variable(const char* name) {
    const char* const value = std::getenv(name);
    return value ? value : "";
}

/// 0 if it is not set, or not a number.
std::int64_t number_in(const char* name) {
    const auto text = variable(name);
    std::int64_t number = 0;
    std::from_chars(text.data(), text.data() + text.size(), number);
    return number;
}

}  // namespace

Notifier::Notifier() : address_{variable("NOTIFY_SOCKET")} {
    if (address_.find_first_of("/@") != 0 || address_.size() > sizeof sockaddr_un{}.sun_path)
        return;
    if (address_[0] == '@') address_[0] = '\0';
    socket_ = FileDescriptor{::socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};

    constexpr std::int64_t day_us = 86'400'000'000;
    const auto watched = number_in("WATCHDOG_PID"), period_us = number_in("WATCHDOG_USEC");
    if (period_us > 0 && (watched == 0 || watched == ::getpid()))
        watchdog_period_ = std::chrono::microseconds{std::min(period_us, day_us)};
}

void Notifier::ready() { announce("READY=1"); }

/// Type=notify-reload needs the time, and a systemd too old for that passes over it.
void Notifier::reloading() {
    announce(fmt::format("RELOADING=1\nMONOTONIC_USEC={}", steady_now_ns() / 1000));
}

void Notifier::stopping() { announce("STOPPING=1"); }

void Notifier::status(const std::string& line) {
    if (line != sent_status_ && send("STATUS=" + printable(line))) sent_status_ = line;
}

void Notifier::keep_alive() { send("WATCHDOG=1"); }

void Notifier::announce(std::string state) {
    unsent_state_ = std::move(state);
    flush();
}

void Notifier::flush() {
    if (!unsent_state_.empty() && send(unsent_state_)) unsent_state_.clear();
}

bool Notifier::send(const std::string& message) const {
    if (!socket_) return true;
    sockaddr_un to{.sun_family = AF_UNIX};
    const auto size =
        offsetof(sockaddr_un, sun_path) + address_.copy(to.sun_path, sizeof to.sun_path);
    return ::sendto(socket_.get(), message.data(), message.size(), MSG_NOSIGNAL,
                    reinterpret_cast<const sockaddr*>(&to), static_cast<socklen_t>(size)) >= 0;
}

}  // namespace spectrad
