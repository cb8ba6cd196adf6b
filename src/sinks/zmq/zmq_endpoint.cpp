#include "sinks/zmq/zmq_endpoint.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "core/log.h"
#include "core/zmq_options.h"

namespace spectrad {
namespace {

constexpr int wait_ms = 100, linger_ms = 1000;
constexpr std::chrono::milliseconds backlog_step{1};

/// A socket that was just closed lets go of its port a moment later, on ZeroMQ's own thread.
/// Any port gets a little time, since the reload before may have had it and been refused.
void bind_patiently(ZmqGate& gate, zmq::socket_t& socket, const std::string& address,
                    bool port_was_ours) {
    const auto deadline =
        SteadyClock::now() + std::chrono::milliseconds{port_was_ours ? 2000 : 250};
    while (true) {
        try {
            refuse_occupied_path(address);
            return gate.bind(socket, address);
        } catch (const std::exception&) {
            if (SteadyClock::now() >= deadline) throw;
        }
        std::this_thread::sleep_for(std::chrono::milliseconds{5});
    }
}

/// How much of a `queue` that the user has set is left to the kernel.
std::size_t kernels_share(const EndpointNeed& need) { return need.settings.queue.value_or(0) / 4; }

int zmq_queue_length(const EndpointNeed& need) {
    return static_cast<int>(need.queue_length() - kernels_share(need));
}

void limit_kernel_buffer(zmq::socket_t& socket, const EndpointNeed& need) {
    constexpr std::uint64_t most_unasked = 4 << 20;
    const auto bytes = std::max<std::uint64_t>(1, kernels_share(need)) * need.largest_message();
    // Linux doubles what it is asked for.
    if (bytes < most_unasked) socket.set(zmq::sockopt::sndbuf, static_cast<int>(bytes / 2));
}

/// How long a TCP peer may take no byte before it counts as dead, and its queue is dropped. A proxy
/// never pauses, and with no `queue` minutes of stale spectra could pile up for it.
int patience_ms(const ZmqOutputSettings& settings) {
    return settings.role == EndpointRole::connect && !settings.queue ? 4'000 : 60'000;
}

}  // namespace

ZmqEndpoint::ZmqEndpoint(ZmqContext& context, const EndpointNeed& need, bool port_was_ours)
    : context_{context},
      binds_{need.settings.role == EndpointRole::bind},
      lossless_{need.settings.lossless},
      framing_{need.settings.content.framing},
      waits_{lossless_ || need.sets_pace},
      need_{need},
      queue_length_{zmq_queue_length(need)},
      report_{need.settings.address} {
    open(port_was_ours);
}

zmq::socket_t ZmqEndpoint::make_socket() const {
    admit(need_.settings.curve);
    auto socket =
        context_.make_socket(hears_subscriptions() ? zmq::socket_type::xpub : zmq::socket_type::pub,
                             need_.settings.curve, need_.settings.address);
    socket.set(zmq::sockopt::sndhwm, queue_length_);
    if (need_.settings.queue) limit_kernel_buffer(socket, need_);
    socket.set(zmq::sockopt::linger, waits_ ? -1 : linger_ms);
    socket.set(zmq::sockopt::sndtimeo, wait_ms);
    socket.set(zmq::sockopt::rcvtimeo, wait_ms);
    if (waits_) socket.set(zmq::sockopt::xpub_nodrop, true);
    if (hears_subscriptions()) socket.set(zmq::sockopt::xpub_verbose, true);
    // Nothing is queued for a peer that has gone, to reach it stale on its return.
    socket.set(zmq::sockopt::immediate, true);
    // Subscribers send only subscriptions.
    socket.set(zmq::sockopt::maxmsgsize, std::int64_t{4096});
    // Frees the queue of a subscriber that lost power while nothing was being sent to it.
    socket.set(zmq::sockopt::tcp_keepalive, 1);
    socket.set(zmq::sockopt::tcp_keepalive_idle, 60);
    if (!waits_) socket.set(zmq::sockopt::tcp_maxrt, patience_ms(need_.settings));
    allow_ipv6_for(socket, need_.settings.address);
    return socket;
}

void ZmqEndpoint::open(bool port_was_ours) {
    auto socket = make_socket();
    std::unique_ptr<ZmqDialer> dialer;
    try {
        if (binds_)
            bind_patiently(gate_, socket, need_.settings.address, port_was_ours);
        else
            dialer = std::make_unique<ZmqDialer>(context_.get(), socket, need_.settings.address);
    } catch (const std::exception& error) {
        throw std::runtime_error{fmt::format("cannot {} {}: {}", binds_ ? "bind" : "connect to",
                                             need_.settings.address, error.what())};
    }
    const std::lock_guard lock{socket_mutex_};
    socket_ = std::move(socket);
    dialer_ = std::move(dialer);
    opened_at_ = SteadyClock::now();
    opened_for_bytes_ = need_.largest_message();
    refuses_when_full_ = waits_;
    was_subscribed_to_ = false;
}

void ZmqEndpoint::tend_connection() {
    if (dialer_)
        report_.follow(*dialer_);
    else
        report_.follow(gate_);
}

OutputStatus ZmqEndpoint::status() {
    if (std::unique_lock lock{socket_mutex_, std::try_to_lock}; lock && socket_) tend_connection();
    return report_.status(binds_ ? &gate_ : nullptr);
}

void ZmqEndpoint::admit(const std::optional<CurveSettings>& curve) const {
    if (binds_) context_.admit(need_.settings.address, curve);
}

/// The length of an open socket's queues is never set: libzmq 4.3.4 then writes to the freed queue
/// of a subscriber that is just leaving, and crashes. A length that will do is kept, rather than
/// cut off the subscribers of pipelines that have not changed.
void ZmqEndpoint::adapt(const EndpointNeed& need) {
    constexpr int most_factor = 4, enough_for_bursts = 256;
    constexpr std::size_t large_payload = 1 << 20;
    const auto& settings = need.settings;
    const int wanted = zmq_queue_length(need);
    const bool waits = lossless_ || need.sets_pace;
    std::unique_lock lock{socket_mutex_};
    const auto before = std::exchange(need_, need);
    const bool too_long = queue_length_ > most_factor * wanted ||
                          (queue_length_ > wanted && need.largest_payload > large_payload);
    const bool too_short = queue_length_ < std::min(wanted / most_factor, enough_for_bursts);
    // With a `queue`, the kernel's buffer was sized for its share of the messages.
    const bool buffer_fits = need.largest_message() <= most_factor * opened_for_bytes_ &&
                             opened_for_bytes_ <= most_factor * need.largest_message();
    const bool as_asked =
        before.settings.queue == settings.queue && (!settings.queue || buffer_fits);
    if (socket_ && keeps_links(before.settings.curve, settings.curve) && !too_long && !too_short &&
        as_asked && waits == waits_)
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
    log::info("opening {} anew; its subscribers will reconnect", need_.settings.address);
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
    gate_.forget();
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
        tend_connection();
        while (waits_ && read_subscription(zmq::recv_flags::dontwait)) continue;
        // A ZeroMQ subscriber tries to connect every 100 to 200 ms.
        if (SteadyClock::now() - opened_at_ >= (was_subscribed_to_ ? 400ms : 1000ms))
            return Delivery::done;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds{wait_ms});
    return Delivery::subscriber_behind;
}

/// False if it has waited a moment in vain.
bool ZmqEndpoint::await_backlog(std::unique_lock<std::mutex>& lock) {
    for (int steps = 0; !backlog_.empty(); ++steps) {
        if (steps == wait_ms) return false;
        lock.unlock();
        std::this_thread::sleep_for(backlog_step);
        lock.lock();
    }
    return true;
}

Delivery ZmqEndpoint::send(std::string_view topic, std::string_view header,
                           std::span<const std::byte> values, bool more_follow, bool can_wait) {
    if (closing_) return Delivery::done;
    std::unique_lock lock{socket_mutex_};
    const bool shares_with_live = can_wait && !waits_;
    if (shares_with_live && !await_backlog(lock)) return Delivery::subscriber_behind;
    if (!socket_) return Delivery::done;
    const bool is_heard = !lossless_ || !matching_subscriptions_.empty();
    if (more_follow && is_heard && !shares_with_live &&
        burst_.has_room_for(values.size_bytes(), queue_length_) && !has_notices()) {
        burst_.add(make_message(topic, header, values));
        return Delivery::done;
    }
    if (lossless_ && !has_subscriber()) return Delivery::no_subscriber;
    const auto wait = zmq::send_flags::none;
    if (!send_held(wait)) return Delivery::subscriber_behind;
    auto message = make_message(topic, header, values);
    if (!pass_on(message, wait, can_wait)) return Delivery::subscriber_behind;
    if (more_follow) burst_.begin();
    return Delivery::done;
}

void ZmqEndpoint::post(ZmqNotice notice) {
    {
        const std::lock_guard lock{notices_mutex_};
        notices_.add(std::move(notice));
    }
    tend();
}

/// Queues count messages, and a status with many channels is hundreds of times a small spectrum.
void ZmqEndpoint::post_status(std::string_view topic, std::string_view header, State state,
                              bool ends_run) {
    const bool gate_keeps_budget = binds_ && !waits_;
    if (!gate_keeps_budget && !ends_run && *held_in_statuses_ > usual_queue_bytes) return tend();
    post({{topic, header, {}, gate_keeps_budget ? held_ : held_in_statuses_}, false, state});
}

void ZmqEndpoint::tend() {
    // The lock's holder may be waiting for a subscriber.
    std::unique_lock lock{socket_mutex_, std::defer_lock};
    if (!waits_)
        lock.lock();
    else if (!lock.try_lock())
        return;
    if (!socket_) return;
    // Nothing else reads them once the pipeline has ended.
    while (hears_subscriptions() && !lossless_ && read_subscription(zmq::recv_flags::dontwait))
        continue;
    send_held(zmq::send_flags::dontwait);
}

Delivery ZmqEndpoint::flush(bool can_wait) {
    if (closing_) return Delivery::done;
    std::unique_lock lock{socket_mutex_};
    if (can_wait && !await_backlog(lock)) return Delivery::subscriber_behind;
    return !socket_ || send_held(zmq::send_flags::none) ? Delivery::done
                                                        : Delivery::subscriber_behind;
}

std::uint64_t ZmqEndpoint::subscriptions() {
    const std::lock_guard lock{socket_mutex_};
    while (socket_ && read_subscription(zmq::recv_flags::dontwait)) continue;
    return subscriptions_;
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
    if (framing_ != Framing::json) return send(message.values, wait);
    // Queues count whole messages, so only the first part can find one full.
    if (!send(message.topic, wait | zmq::send_flags::sndmore)) return false;
    if (!send(message.header, zmq::send_flags::sndmore) ||
        !send(message.values, zmq::send_flags::none))
        throw std::runtime_error{"ZeroMQ took only part of a message"};
    return true;
}

/// Always true on a lossy endpoint.
bool ZmqEndpoint::send_held(zmq::send_flags wait) {
    bool must_arrive = false;
    while (burst_.send_with(
        [&](ZmqMessage& message) { return pass_on(message, wait, must_arrive); })) {
        const std::lock_guard lock{notices_mutex_};
        if (notices_.empty()) return true;
        auto notice = notices_.take();
        must_arrive = notice.must_arrive;
        burst_.add(std::move(notice.message));
    }
    return false;
}

/// Likewise. It takes the message, unless it returns false.
bool ZmqEndpoint::pass_on(ZmqMessage& message, zmq::send_flags wait, bool must_arrive) {
    if (waits_) return send_parts(message, wait);
    count_sent(message.bytes);
    // Even a subscriber that keeps up has no room for a whole result at once in so short a queue.
    const bool is_tight = std::cmp_less(queue_length_, 4 * need_.messages_at_once);
    if (const auto now = SteadyClock::now(); must_arrive || is_tight || backlog_.in_use(now)) {
        backlog_.add(std::move(message), must_arrive, now);
        send_backlog();
        if (!backlog_.empty()) start_courier();
    } else {
        refuse_when_full(false);
        send_parts(message, zmq::send_flags::dontwait);
    }
    return true;
}

void ZmqEndpoint::count_sent(std::size_t bytes) {
    const std::uint64_t largest = need_.largest_message();
    const auto one_queue = std::max<std::uint64_t>(queue_length_ * largest, usual_queue_bytes);
    sent_since_budget_ += bytes;
    if (!binds_ || sent_since_budget_ < one_queue / 32) return;
    gate_.keep_to_budget(
        std::exchange(sent_since_budget_, 0),
        // The backlog has its own bounds.
        {.held = *held_ + *held_in_statuses_ - backlog_.bytes(),
         // CURVE encrypts the message that is under way for each subscriber apart.
         .each_copies = need_.settings.curve ? largest : 0,
         .one_queue = one_queue,
         // Enough that a lone subscriber, with what is on its way in and out, is never cut off.
         .budget = one_queue + std::max(one_queue / 2, 3 * largest)});
}

void ZmqEndpoint::send_backlog(bool force_all) {
    const auto send = [&](ZmqMessage& message, bool force) {
        refuse_when_full(!force && !force_all);
        return send_parts(message, zmq::send_flags::dontwait) || !refuses_when_full_;
    };
    const int one_result = need_.settings.queue ? static_cast<int>(need_.messages_at_once) : 0;
    backlog_.send_with(send, std::max(queue_length_ / 2, one_result), SteadyClock::now());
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
    if (text[0] == 1) ++subscriptions_;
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
