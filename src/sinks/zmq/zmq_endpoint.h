#pragma once

#include <atomic>
#include <mutex>
#include <set>
#include <thread>

#include "sinks/sink.h"
#include "sinks/zmq/link_report.h"
#include "sinks/zmq/subscriber_links.h"
#include "sinks/zmq/zmq_backlog.h"
#include "sinks/zmq/zmq_burst.h"
#include "sinks/zmq/zmq_context.h"
#include "sinks/zmq/zmq_notices.h"
#include "sinks/zmq/zmq_settings.h"

namespace spectrad {

/// One publishing socket. A lock passes it from thread to thread, which spares every spectrum the
/// wake-up that a sending thread would cost.
class ZmqEndpoint {
public:
    ZmqEndpoint(ZmqContext& context, const EndpointNeed& need, bool port_was_ours);

    // One thread at a time calls these four, which may wait for the port to be released.

    /// Whether adapt() can take those settings.
    bool is_like(const ZmqOutputSettings& settings) const {
        return settings.lossless == lossless_ && settings.content.framing == framing_;
    }
    /// Takes new settings for the same address, with a new socket if the old one cannot serve them.
    void adapt(const EndpointNeed& need);
    /// Names the topics of spectra. A lossless endpoint waits until one of them is subscribed to.
    void expect_topics(std::vector<std::string> topics);
    /// Closes it while the daemon goes on, so no subscriber may hold it for long.
    void retire();

    Delivery await_subscriber();
    /// Done once those who were already trying to connect have had time to.
    Delivery await_joiners();
    /// A raw endpoint sends only the values. With `more_follow`, the spectrum may be kept for a
    /// burst, which goes at the latest with the next notice, tend() or flush().
    /// A sender that `can_wait` on a lossy endpoint does so for as long as an event would.
    Delivery send(std::string_view topic, std::string_view header,
                  std::span<const std::byte> values, bool more_follow, bool can_wait);
    ZmqMessage make_message(std::string_view topic, std::string_view header,
                            std::span<const std::byte> values = {}) const {
        return {topic, header, values, held_};
    }
    /// Never waits: a notice that cannot go now goes with a later send(), tend() or flush().
    void post(ZmqNotice notice);
    /// Likewise. It is left out while too many wait for a subscriber, unless it `ends_run`.
    void post_status(std::string_view topic, std::string_view header, State state, bool ends_run);
    /// Sends what is held, if it can, and looks after a connection that it dials. Never waits.
    void tend();
    Delivery flush(bool can_wait = false);
    /// How many subscriptions have come so far. Only for `framing: iq`.
    std::uint64_t subscriptions();
    /// Never waits.
    OutputStatus status();
    void close();
    /// After close() and the context's end: see SubscriberLinks.
    void see_subscribers_off() { links_.see_off(); }

private:
    zmq::socket_t make_socket() const;
    void open(bool port_was_ours);
    void tend_connection();
    bool await_backlog(std::unique_lock<std::mutex>& lock);
    void count_sent(std::size_t bytes);
    bool hears_subscriptions() const { return waits_ || framing_ == Framing::iq; }
    void admit(const std::optional<CurveSettings>& curve) const;
    void reopen();
    void release_socket();
    bool send_parts(ZmqMessage& message, zmq::send_flags wait);
    bool send_held(zmq::send_flags wait);
    bool pass_on(ZmqMessage& message, zmq::send_flags wait, bool must_arrive);
    void send_backlog(bool force_all = false);
    void start_courier();
    void refuse_when_full(bool refuse);
    bool has_notices();
    bool read_subscription(zmq::recv_flags wait);
    bool has_subscriber();

    ZmqContext& context_;
    const bool binds_, lossless_;
    const Framing framing_;
    std::atomic<bool> waits_;  ///< It drops nothing: it is lossless, or sets the pace.
    std::atomic<bool> closing_ = false;

    std::mutex socket_mutex_;
    EndpointNeed need_;
    int queue_length_;                  ///< In ZeroMQ.
    std::size_t opened_for_bytes_ = 0;  ///< The largest message when the socket was opened.
    zmq::socket_t socket_;
    std::unique_ptr<ZmqDialer> dialer_;  ///< Unless it binds.
    std::vector<std::string> topics_;
    std::set<std::string, std::less<>> matching_subscriptions_;
    ZmqBurst burst_;      ///< Older than all of `notices_`.
    ZmqBacklog backlog_;  ///< Older still. Empty if it `waits_`.
    SteadyClock::time_point opened_at_;
    bool refuses_when_full_ = false, was_subscribed_to_ = false, courier_runs_ = false;
    std::uint64_t subscriptions_ = 0;
    SubscriberLinks links_;
    const HeldBytes held_ = std::make_shared<std::atomic<std::size_t>>();
    /// Statuses count here instead where the gate keeps no budget.
    const HeldBytes held_in_statuses_ = std::make_shared<std::atomic<std::size_t>>();
    std::size_t sent_since_budget_ = 0;
    ZmqGate gate_;  ///< If it binds.
    LinkReport report_;

    std::mutex notices_mutex_;
    ZmqNotices notices_;

    std::jthread courier_;  ///< Runs only while there is a backlog. Last, since it uses the rest.
};

}  // namespace spectrad
