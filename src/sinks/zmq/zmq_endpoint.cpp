#include "sinks/zmq/zmq_endpoint.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "core/log.h"
#include "core/zmq_options.h"

namespace spectrad {
namespace {

constexpr int wait_ms = 100, linger_ms = 1000;
constexpr std::size_t most_held_notices = 1024;
constexpr std::chrono::milliseconds backlog_step{1};

/// A socket that was just closed lets go of its port a moment later, on ZeroMQ's own thread.
/// Any port gets a little time, since the reload before may have had it and been refused.
void bind_patiently(zmq::socket_t& socket, const std::string& address, bool port_was_ours) {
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

ZmqEndpoint::ZmqEndpoint(ZmqContext& context, const EndpointNeed& need, bool port_was_ours)
    : context_{context},
      settings_{need.settings},
      lossless_{settings_.lossless},
      raw_{settings_.raw_trace.has_value()},
      waits_{lossless_ || need.sets_pace},
      queue_length_{static_cast<int>(queue_length(settings_, need.most_bins))} {
    open(port_was_ours);
}

zmq::socket_t ZmqEndpoint::make_socket() const {
    admit(settings_.curve);
    auto socket = context_.make_socket(waits_ ? zmq::socket_type::xpub : zmq::socket_type::pub,
                                       settings_.curve, settings_.address);
    socket.set(zmq::sockopt::sndhwm, queue_length_);
    socket.set(zmq::sockopt::linger, waits_ ? -1 : linger_ms);
    socket.set(zmq::sockopt::sndtimeo, wait_ms);
    socket.set(zmq::sockopt::rcvtimeo, wait_ms);
    if (waits_) socket.set(zmq::sockopt::xpub_nodrop, true);
    if (waits_) socket.set(zmq::sockopt::xpub_verbose, true);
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
            bind_patiently(socket, settings_.address, port_was_ours);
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
    opened_at_ = SteadyClock::now();
    refuses_when_full_ = waits_;
    was_subscribed_to_ = false;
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
void ZmqEndpoint::adapt(const EndpointNeed& need) {
    constexpr int most_factor = 4, enough_for_bursts = 256;
    const auto& settings = need.settings;
    const int wanted = static_cast<int>(queue_length(settings, need.most_bins));
    const bool waits = lossless_ || need.sets_pace;
    std::unique_lock lock{socket_mutex_};
    const auto before = std::exchange(settings_, settings);
    const bool will_do = queue_length_ <= most_factor * wanted &&
                         queue_length_ >= std::min(wanted / most_factor, enough_for_bursts);
    if (socket_ && keeps_links(before.curve, settings.curve) && will_do && waits == waits_)
        return admit(settings.curve);
    queue_length_ = wanted;
    lock.unlock();
    if (waits != waits_) release_socket();  // A sender must find the socket that `waits_` says.
    waits_ = waits;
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
    if (socket_) send_backlog(true);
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

Delivery ZmqEndpoint::await_joiners() {
    using namespace std::chrono_literals;
    {
        const std::lock_guard lock{socket_mutex_};
        if (!socket_ || closing_) return Delivery::done;
        while (waits_ && read_subscription(zmq::recv_flags::dontwait)) continue;
        // A ZeroMQ subscriber tries to connect every 100 to 200 ms.
        if (SteadyClock::now() - opened_at_ >= (was_subscribed_to_ ? 400ms : 1000ms))
            return Delivery::done;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds{wait_ms});
    return Delivery::subscriber_behind;
}

Delivery ZmqEndpoint::send(std::string_view topic, std::string_view header,
                           std::span<const float> values, bool more_follow, bool can_wait) {
    if (closing_) return Delivery::done;
    std::unique_lock lock{socket_mutex_};
    const bool shares_with_live = can_wait && !waits_;
    for (int steps = 0; shares_with_live && !backlog_.empty(); ++steps) {
        if (steps == wait_ms) return Delivery::subscriber_behind;
        lock.unlock();
        std::this_thread::sleep_for(backlog_step);
        lock.lock();
    }
    if (!socket_) return Delivery::done;
    const bool is_heard = !lossless_ || !matching_subscriptions_.empty();
    if (more_follow && is_heard && !shares_with_live &&
        burst_.has_room_for(values.size_bytes(), queue_length_) && !has_notices()) {
        burst_.add({topic, header, values});
        return Delivery::done;
    }
    if (lossless_ && !has_subscriber()) return Delivery::no_subscriber;
    const auto wait = zmq::send_flags::none;
    if (!send_held(wait)) return Delivery::subscriber_behind;
    ZmqMessage message{topic, header, values};
    if (!pass_on(message, wait, can_wait)) return Delivery::subscriber_behind;
    if (more_follow) burst_.begin();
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
    // The lock's holder may be waiting for a subscriber.
    std::unique_lock lock{socket_mutex_, std::defer_lock};
    if (!waits_)
        lock.lock();
    else if (!lock.try_lock())
        return;
    if (!socket_) return;
    tend_connection();
    // Nothing else reads them once the pipeline has ended.
    while (waits_ && !lossless_ && read_subscription(zmq::recv_flags::dontwait)) continue;
    send_held(zmq::send_flags::dontwait);
}

Delivery ZmqEndpoint::flush() {
    if (closing_) return Delivery::done;
    const std::lock_guard lock{socket_mutex_};
    return !socket_ || send_held(zmq::send_flags::none) ? Delivery::done
                                                        : Delivery::subscriber_behind;
}

void ZmqEndpoint::close() {
    closing_ = true;  // Keeps a waiting sender from taking the lock again and again.
    const std::lock_guard lock{socket_mutex_};
    if (socket_ && !waits_) {
        send_held(zmq::send_flags::dontwait);
        const auto deadline = SteadyClock::now() + std::chrono::milliseconds{linger_ms};
        while (!backlog_.empty()) {
            std::this_thread::sleep_for(backlog_step);
            send_backlog(SteadyClock::now() >= deadline);
        }
    }
    if (socket_ && waits_) {
        // After a signal, one stalled subscriber must not keep the last status from the others.
        refuse_when_full(false);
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

/// Always true on a lossy endpoint.
bool ZmqEndpoint::send_held(zmq::send_flags wait) {
    bool is_event = false;
    while (
        burst_.send_with([&](ZmqMessage& message) { return pass_on(message, wait, is_event); })) {
        const std::lock_guard lock{notices_mutex_};
        if (notices_.empty()) return true;
        is_event = !notices_.front().state;
        burst_.add({notices_.front().topic, notices_.front().header, {}});
        notices_.pop_front();
    }
    return false;
}

/// Likewise. It takes the message, unless it returns false.
bool ZmqEndpoint::pass_on(ZmqMessage& message, zmq::send_flags wait, bool must_arrive) {
    if (waits_) return send_parts(message, wait);
    if (must_arrive || backlog_.in_use(SteadyClock::now())) {
        backlog_.add(std::move(message), must_arrive);
        send_backlog();
        if (!backlog_.empty()) start_courier();
    } else {
        refuse_when_full(false);
        send_parts(message, zmq::send_flags::dontwait);
    }
    return true;
}

void ZmqEndpoint::send_backlog(bool force_all) {
    const auto send = [&](ZmqMessage& message, bool force) {
        refuse_when_full(!force && !force_all);
        return send_parts(message, zmq::send_flags::dontwait) || !refuses_when_full_;
    };
    backlog_.send_with(send, queue_length_ / 2, SteadyClock::now());
}

/// A radio cannot wait for the backlog to go, and its next spectrum may be minutes away.
void ZmqEndpoint::start_courier() {
    if (courier_runs_) return;
    try {
        courier_ = std::jthread{[this](const std::stop_token& stop) {
            while (!stop.stop_requested()) {
                std::this_thread::sleep_for(backlog_step);
                const std::lock_guard lock{socket_mutex_};
                send_backlog();
                courier_runs_ = !backlog_.empty();
                if (!courier_runs_) return;
            }
        }};
        courier_runs_ = true;
    } catch (const std::system_error&) {
        return;  // No thread is to be had. The next message tries again.
    }
}

void ZmqEndpoint::refuse_when_full(bool refuse) {
    if (std::exchange(refuses_when_full_, refuse) != refuse)
        socket_.set(zmq::sockopt::xpub_nodrop, refuse);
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
    was_subscribed_to_ = true;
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
