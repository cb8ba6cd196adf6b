#include "outputs/zmq_endpoint.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "core/log.h"
#include "core/zmq_options.h"

namespace spectrad {
namespace {

constexpr int wait_ms = 100, linger_ms = 1000;
constexpr std::size_t most_held_notices = 1024;

/// A socket that was just closed lets go of its port a moment later, on ZeroMQ's own thread.
/// Any port gets a little time, since the reload before may have had it and been refused.
void bind(zmq::socket_t& socket, const std::string& address, bool port_was_ours) {
    const auto deadline =
        SteadyClock::now() + std::chrono::milliseconds{port_was_ours ? 2000 : 250};
    while (true) {
        try {
            refuse_occupied_path(address);
            return socket.bind(address);
        } catch (const std::exception&) {
            if (SteadyClock::now() >= deadline) throw;
        }
        std::this_thread::sleep_for(std::chrono::milliseconds{5});
    }
}

}  // namespace

ZmqEndpoint::ZmqEndpoint(ZmqContext& context, const ZmqOutputSettings& settings,
                         std::size_t queue_length, bool port_was_ours)
    : context_{context},
      settings_{settings},
      lossless_{settings.lossless},
      raw_{settings.raw_trace.has_value()},
      queue_length_{static_cast<int>(queue_length)} {
    open(port_was_ours);
}

zmq::socket_t ZmqEndpoint::make_socket() const {
    admit(settings_.curve);
    auto socket = context_.make_socket(lossless_ ? zmq::socket_type::xpub : zmq::socket_type::pub,
                                       settings_.curve, settings_.address);
    socket.set(zmq::sockopt::sndhwm, queue_length_);
    socket.set(zmq::sockopt::linger, lossless_ ? -1 : linger_ms);
    socket.set(zmq::sockopt::sndtimeo, wait_ms);
    socket.set(zmq::sockopt::rcvtimeo, wait_ms);
    if (lossless_) socket.set(zmq::sockopt::xpub_nodrop, true);
    if (lossless_) socket.set(zmq::sockopt::xpub_verbose, true);
    // Nothing is queued for a peer that has gone, to reach it stale on its return.
    socket.set(zmq::sockopt::immediate, true);
    // Subscribers send only subscriptions.
    socket.set(zmq::sockopt::maxmsgsize, std::int64_t{4096});
    // Frees the queue of a subscriber that lost power while nothing was being sent to it.
    socket.set(zmq::sockopt::tcp_keepalive, 1);
    socket.set(zmq::sockopt::tcp_keepalive_idle, 60);
    allow_ipv6_for(socket, settings_.address);
    return socket;
}

void ZmqEndpoint::open(bool port_was_ours) {
    auto socket = make_socket();
    std::unique_ptr<ZmqDialer> dialer;
    const bool binds = settings_.role == EndpointRole::bind;
    try {
        if (binds) {
            bind(socket, settings_.address, port_was_ours);
        } else {
            spare_the_resolver(socket, settings_.address);
            dialer = std::make_unique<ZmqDialer>(context_.get(), socket, settings_.address);
        }
    } catch (const std::exception& error) {
        throw std::runtime_error{fmt::format("cannot {} {}: {}", binds ? "bind" : "connect to",
                                             settings_.address, error.what())};
    }
    const std::lock_guard lock{socket_mutex_};
    socket_ = std::move(socket);
    dialer_ = std::move(dialer);
}

/// The caller has the socket's lock, and may be the event loop, so it must not wait for the log.
void ZmqEndpoint::tend_connection() {
    const auto news = dialer_ ? dialer_->tend() : std::nullopt;
    if (!news) return;
    try {
        std::thread{[line = *news] { log::write(line.level, line.text); }}.detach();
    } catch (const std::system_error&) {
        return;  // No thread is to be had. A warning comes again in a minute.
    }
}

void ZmqEndpoint::admit(const std::optional<CurveSettings>& curve) const {
    if (settings_.role == EndpointRole::bind) context_.admit(settings_.address, curve);
}

/// The length of an open socket's queues is never set: libzmq 4.3.4 then writes to the freed queue
/// of a subscriber that is just leaving, and crashes. A length that will do is kept, rather than
/// cut off the subscribers of pipelines that have not changed.
void ZmqEndpoint::adapt(const ZmqOutputSettings& settings, std::size_t queue_length) {
    constexpr int most_factor = 4, enough_for_bursts = 256;
    const int wanted = static_cast<int>(queue_length);
    std::unique_lock lock{socket_mutex_};
    const auto before = std::exchange(settings_, settings);
    const bool will_do = queue_length_ <= most_factor * wanted &&
                         queue_length_ >= std::min(wanted / most_factor, enough_for_bursts);
    if (socket_ && keeps_links(before.curve, settings.curve) && will_do)
        return admit(settings.curve);
    queue_length_ = wanted;
    lock.unlock();
    reopen();
}

void ZmqEndpoint::expect_topics(std::vector<std::string> topics) {
    if (!lossless_) return;
    // The subscriptions that matched no old topic were not kept, and must be heard again.
    if (!topics_.empty() && topics_ != topics) reopen();
    const std::lock_guard lock{socket_mutex_};
    topics_ = std::move(topics);
}

/// Senders are not held up meanwhile: what they send is dropped, as with no subscriber.
void ZmqEndpoint::reopen() {
    log::info("opening {} anew; its subscribers will reconnect", settings_.address);
    release_socket();
    open(true);
}

void ZmqEndpoint::retire() {
    closing_ = true;
    release_socket();
    admit(std::nullopt);
}

void ZmqEndpoint::release_socket() {
    const std::lock_guard lock{socket_mutex_};
    if (socket_) socket_.set(zmq::sockopt::linger, linger_ms);
    dialer_.reset();
    socket_.close();
    matching_subscriptions_.clear();
}

Delivery ZmqEndpoint::await_subscriber() {
    if (!lossless_ || closing_) return Delivery::done;
    const std::lock_guard lock{socket_mutex_};
    return !socket_ || has_subscriber() ? Delivery::done : Delivery::no_subscriber;
}

Delivery ZmqEndpoint::send(std::string_view topic, std::string_view header,
                           const Spectrum& spectrum) {
    if (closing_) return Delivery::done;
    const std::lock_guard lock{socket_mutex_};
    if (!socket_) return Delivery::done;
    const bool is_heard = !lossless_ || !matching_subscriptions_.empty();
    if (spectrum.more_follow && is_heard &&
        burst_.has_room_for(spectrum.values.size_bytes(), queue_length_) && !has_notices()) {
        burst_.add({topic, header, spectrum.values});
        return Delivery::done;
    }
    if (lossless_ && !has_subscriber()) return Delivery::no_subscriber;
    const auto wait = zmq::send_flags::none;
    if (!send_held(wait) && lossless_) return Delivery::subscriber_behind;
    ZmqMessage message{topic, header, spectrum.values};
    if (!send_parts(message, wait)) return Delivery::subscriber_behind;
    if (spectrum.more_follow) burst_.begin();
    return Delivery::done;
}

void ZmqEndpoint::post(Notice notice) {
    {
        const std::lock_guard lock{notices_mutex_};
        const bool repeats = notice.state && !notices_.empty() &&
                             notices_.back().state == notice.state &&
                             notices_.back().topic == notice.topic;
        if (repeats) notices_.pop_back();
        if (notices_.size() == most_held_notices) notices_.pop_front();
        notices_.push_back(std::move(notice));
    }
    tend();
}

void ZmqEndpoint::tend() {
    // On a lossless endpoint the lock's holder may be waiting for a subscriber.
    std::unique_lock lock{socket_mutex_, std::defer_lock};
    if (!lossless_)
        lock.lock();
    else if (!lock.try_lock())
        return;
    if (!socket_) return;
    tend_connection();
    send_held(zmq::send_flags::dontwait);
}

Delivery ZmqEndpoint::flush() {
    while (!closing_) {
        {
            const std::lock_guard lock{socket_mutex_};
            if (!socket_ || send_held(zmq::send_flags::none)) break;
            if (lossless_) return Delivery::subscriber_behind;
        }
        std::this_thread::sleep_for(EventPace::step);
    }
    return Delivery::done;
}

void ZmqEndpoint::close() {
    closing_ = true;  // Keeps a waiting sender from taking the lock again and again.
    const std::lock_guard lock{socket_mutex_};
    if (socket_ && !lossless_) send_held(zmq::send_flags::dontwait);
    if (socket_ && lossless_) {
        // After a signal, one stalled subscriber must not keep the last status from the others.
        socket_.set(zmq::sockopt::xpub_nodrop, false);
        send_held(zmq::send_flags::dontwait);
        while (read_subscription(zmq::recv_flags::dontwait)) continue;
        links_.hold();
    }
    dialer_.reset();
    socket_.close();
}

bool ZmqEndpoint::send_parts(ZmqMessage& message, zmq::send_flags wait) {
    const auto send = [&](zmq::message_t& part, zmq::send_flags flags) {
        return despite_signals([&] { return socket_.send(part, flags); }).has_value();
    };
    if (raw_) return send(message.values, wait);
    // Queues count whole messages, so only the first part can find one full.
    if (!send(message.topic, wait | zmq::send_flags::sndmore)) return false;
    if (!send(message.header, zmq::send_flags::sndmore) ||
        !send(message.values, zmq::send_flags::none))
        throw std::runtime_error{"ZeroMQ took only part of a message"};
    return true;
}

bool ZmqEndpoint::send_held(zmq::send_flags wait) {
    while (burst_.send_with([&](ZmqMessage& message) { return send_parts(message, wait); })) {
        const std::lock_guard lock{notices_mutex_};
        if (notices_.empty()) return true;
        const bool is_paced = !lossless_ && !closing_ && !notices_.front().state;
        if (is_paced && !event_pace_.admit(queue_length_, SteadyClock::now())) return false;
        burst_.add({notices_.front().topic, notices_.front().header, {}});
        notices_.pop_front();
    }
    return false;
}

bool ZmqEndpoint::has_notices() {
    const std::lock_guard lock{notices_mutex_};
    return !notices_.empty();
}

/// XPUB reports every subscription to a prefix, but only the end of the last.
bool ZmqEndpoint::read_subscription(zmq::recv_flags wait) {
    zmq::message_t message;
    if (!despite_signals([&] { return socket_.recv(message, wait); })) return false;
    const auto text = message.to_string_view();
    if (text.empty()) return true;
    if (text[0] == 1) links_.note(zmq_msg_get(message.handle(), ZMQ_SRCFD));
    const auto prefix = text.substr(1);
    const auto matches = [&](const std::string& topic) { return topic.starts_with(prefix); };
    if (text[0] == 1 && std::ranges::any_of(topics_, matches))
        matching_subscriptions_.emplace(prefix);
    if (text[0] == 0) matching_subscriptions_.erase(std::string{prefix});
    return true;
}

bool ZmqEndpoint::has_subscriber() {
    if (matching_subscriptions_.empty()) {
        tend_connection();
        send_held(zmq::send_flags::dontwait);
        read_subscription(zmq::recv_flags::none);
        // A newcomer's subscriptions arrive one by one, and a short file could end between two.
        if (!matching_subscriptions_.empty())
            std::this_thread::sleep_for(std::chrono::milliseconds{wait_ms / 2});
    }
    while (read_subscription(zmq::recv_flags::dontwait)) continue;
    return !matching_subscriptions_.empty();
}

}  // namespace spectrad
