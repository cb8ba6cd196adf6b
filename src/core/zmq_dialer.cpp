#include "core/zmq_dialer.h"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "core/endpoint_address.h"
#include "core/errors.h"
#include "core/zmq_options.h"

namespace spectrad {

ZmqDialer::ZmqDialer(zmq::context_t& context, zmq::socket_ref socket, std::string address)
    : socket_{socket}, address_{std::move(address)}, events_{context, zmq::socket_type::pair} {
    static std::atomic<unsigned> count;
    const auto channel = fmt::format("inproc://dialer-{}", ++count);
    constexpr int wanted = ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_CONNECT_RETRIED |
                           ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_HANDSHAKE_FAILED_AUTH |
                           ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL |
                           ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL;
    events_.set(zmq::sockopt::linger, 0);
    events_.set(zmq::sockopt::rcvhwm, 0);  // A full queue would block ZeroMQ's I/O thread.
    if (zmq_socket_monitor(socket_.handle(), channel.c_str(), wanted) != 0) throw zmq::error_t{};
    try {
        events_.connect(channel);
        socket_.connect(address_);
    } catch (const zmq::error_t&) {
        stop_events();
        throw;
    }
}

ZmqDialer::~ZmqDialer() { stop_events(); }

/// An event with no reader would block ZeroMQ's I/O thread too.
void ZmqDialer::stop_events() { zmq_socket_monitor(socket_.handle(), nullptr, 0); }

std::optional<ZmqDialer::News> ZmqDialer::tend() {
    while (const auto event = next_event()) note(*event);
    if (dial_at_ && SteadyClock::now() >= *dial_at_) dial_again();

    if (const char* const trouble = std::exchange(trouble_, nullptr); trouble && warning_.allow()) {
        warned_ = true;
        return News{log::Level::warning, fmt::format("{} {}; trying again", address_, trouble)};
    }
    if (linked_ && std::exchange(warned_, false))
        return News{log::Level::info, address_ + " has accepted the connection"};
    return std::nullopt;
}

bool ZmqDialer::has_hung_up() {
    while (const auto event = next_event()) note(*event);
    return lost_link_ && dial_at_ && SteadyClock::now() >= *dial_at_;
}

std::optional<int> ZmqDialer::next_event() {
    const auto parts = receive_parts(events_, zmq::recv_flags::dontwait);
    if (parts.empty()) return std::nullopt;
    std::uint16_t event = 0;
    std::memcpy(&event, parts[0].data(), std::min(sizeof event, parts[0].size()));
    return event;
}

void ZmqDialer::note(int event) {
    lost_link_ = linked_ && event == ZMQ_EVENT_DISCONNECTED;
    linked_ = event == ZMQ_EVENT_HANDSHAKE_SUCCEEDED;
    switch (event) {
        case ZMQ_EVENT_DISCONNECTED: dial_at_ = SteadyClock::now() + pause_; break;
        // This follows at once whenever ZeroMQ means to try again by itself.
        case ZMQ_EVENT_CONNECT_RETRIED: dial_at_.reset(); break;
        case ZMQ_EVENT_HANDSHAKE_SUCCEEDED:
            dial_at_.reset();
            pause_ = first_pause;
            trouble_ = nullptr;
            break;
        case ZMQ_EVENT_HANDSHAKE_FAILED_AUTH: trouble_ = "does not admit this key"; break;
        default: trouble_ = "failed the handshake: check the CURVE keys at both ends";
    }
}

void ZmqDialer::dial_again() {
    if (!trouble_ && pause_ == first_pause) trouble_ = "broke off the connection";
    pause_ = std::min(pause_ * 2, longest_pause);
    // Connecting does nothing while the dead connection is on record.
    zmq_disconnect(socket_.handle(), address_.c_str());
    if (zmq_connect(socket_.handle(), address_.c_str()) == 0)
        dial_at_.reset();
    else
        dial_at_ = SteadyClock::now() + pause_;
}

void spare_the_resolver(zmq::socket_ref socket, const std::string& address) {
    try {
        socket_address_of(address);  // Takes only numbers, and looks nothing up.
    } catch (const InputError&) {
        socket.set(zmq::sockopt::reconnect_ivl_max, 30'000);
    }
}

}  // namespace spectrad
