#include "core/zmq_dialer.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include "core/zmq_options.h"

namespace spectrad {

ZmqDialer::ZmqDialer(zmq::context_t& context, zmq::socket_ref socket, std::string address)
    : socket_{socket},
      address_{std::move(address)},
      events_{context, zmq::socket_type::pair},
      resolver_{network::resolver_for(address_)} {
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
        if (resolver_)
            try_next_address();
        else
            dial(address_);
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
    const auto now = SteadyClock::now();
    if (dial_at_ && now >= *dial_at_) dial_again();
    if (resolver_ && !linked_ && now >= next_address_at_) try_next_address();

    if (std::exchange(trouble_is_news_, false) && warning_.allow()) {
        warned_ = true;
        return News{log::Level::warning, fmt::format("{} {}; trying again", address_, trouble_)};
    }
    if (linked_ && std::exchange(warned_, false))
        return News{log::Level::info, address_ + " has accepted the connection"};
    return std::nullopt;
}

bool ZmqDialer::has_hung_up() {
    while (const auto event = next_event()) note(*event);
    return lost_link_ && dial_at_ && SteadyClock::now() >= *dial_at_;
}

std::optional<std::string> ZmqDialer::problem() const {
    if (linked_) return std::nullopt;
    if (!trouble_.empty()) return "it " + trouble_;
    return dialed_.empty() ? "its name is being looked up" : "it does not answer";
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
        case ZMQ_EVENT_CONNECT_RETRIED:
            dial_at_.reset();
            if (!untried_.empty()) next_address_at_ = {};
            break;
        case ZMQ_EVENT_HANDSHAKE_SUCCEEDED:
            dial_at_.reset();
            pause_ = first_pause;
            untried_.clear();
            set_trouble({});
            break;
        case ZMQ_EVENT_HANDSHAKE_FAILED_AUTH: set_trouble("does not admit this key"); break;
        default: set_trouble("failed the handshake: check the CURVE keys at both ends");
    }
}

void ZmqDialer::set_trouble(std::string trouble) {
    trouble_ = std::move(trouble);
    trouble_is_news_ = !trouble_.empty();
}

/// While a look-up lasts, and if it fails, ZeroMQ goes on trying the address that it has.
void ZmqDialer::try_next_address() {
    constexpr std::chrono::seconds time_for_one{10}, after_failure{2};
    const auto now = SteadyClock::now();
    try {
        if (untried_.empty()) untried_ = resolver_->answer_by(now).value_or(untried_);
        if (untried_.empty()) return;
        const auto next = network::endpoint_of(untried_.front());
        untried_.erase(untried_.begin());
        next_address_at_ = now + time_for_one;
        if (next == dialed_) return;
        set_trouble({});
        dial(next);
    } catch (const std::exception& error) {
        set_trouble(fmt::format("cannot be reached: {}", error.what()));
        next_address_at_ = now + after_failure;
    }
}

void ZmqDialer::dial(const std::string& numeric_address) {
    // Connecting does nothing while a dead connection is on record.
    if (!dialed_.empty()) zmq_disconnect(socket_.handle(), dialed_.c_str());
    allow_ipv6_for(socket_, numeric_address);
    socket_.connect(numeric_address);
    dialed_ = numeric_address;
    dial_at_.reset();
}

void ZmqDialer::dial_again() {
    if (trouble_.empty()) set_trouble("broke off the connection");
    pause_ = std::min(pause_ * 2, longest_pause);
    try {
        dial(dialed_);
    } catch (const zmq::error_t&) {
        dial_at_ = SteadyClock::now() + pause_;
    }
}

}  // namespace spectrad
