#include "sinks/mqtt/courier.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/digest.h"
#include "formats/wire.h"
#include "sinks/mqtt/connection.h"
#include "sinks/mqtt/home_assistant.h"

namespace spectrad::mqtt {
namespace {

using namespace std::chrono_literals;

class Courier {
public:
    explicit Courier(Mailbox& mailbox) : mailbox_{mailbox} {}
    void run();

private:
    struct Unconfirmed {
        int number = 0;
        std::optional<EventQueue::Item> event;
        std::string deleted_topic;
    };
    /// The last that was applied for a pipeline.
    struct Applied {
        std::shared_ptr<const Feed> feed;
        std::shared_ptr<const Status> status;
        bool tidied = false;  ///< On this connection.
    };

    void take_orders();
    std::string client_id() const;
    void serve(Connection& connection);
    void sign_off(Connection& connection);
    void exchange(Connection& connection, int waker);
    bool send_next(Connection& connection);
    bool send_event(Connection& connection);
    bool send_retained(Connection& connection, Retained::Rank rank);
    bool apply_next(Connection& connection);
    void apply(const Topics& topics, const Snapshot& snapshot, Applied& applied);
    void tidy(Connection& connection, const Topics& topics, const Feed& feed);
    void react(const Connection::Received& message);
    std::string availability() const { return Topics{root_}.availability(); }

    Mailbox& mailbox_;
    Mailbox::Orders orders_;
    std::string root_;
    Retained retained_;
    std::map<std::string, Applied> applied_;
    std::deque<Unconfirmed> unconfirmed_;
    SteadyClock::time_point last_answer_;
    bool events_turn_ = false;
};

void Courier::run() {
    constexpr SteadyClock::duration shortest_pause = 250ms, longest_pause = 15s;
    while (mailbox_.orders().revision == 0 && !mailbox_.is_closed()) mailbox_.await_orders(0, 1h);
    if (mailbox_.orders().revision == 0) return;

    for (auto pause = shortest_pause;;) {
        const bool last_try = mailbox_.is_closed();
        auto connected_at = SteadyClock::time_point::max();
        try {
            take_orders();
            Connection connection{orders_.link, client_id(), availability()};
            connected_at = SteadyClock::now();
            mailbox_.note_connected();
            serve(connection);
            sign_off(connection);
            if (!mailbox_.is_outdated(orders_.revision)) return;
            continue;
        } catch (const std::exception& error) {
            mailbox_.note_failure(error.what());
        }
        for (; !unconfirmed_.empty(); unconfirmed_.pop_back())
            if (auto& event = unconfirmed_.back().event) mailbox_.put_back(std::move(*event));
        if (last_try) return;
        if (SteadyClock::now() - longest_pause > connected_at) pause = shortest_pause;
        mailbox_.await_orders(orders_.revision, pause);
        pause = std::min(2 * pause, longest_pause);
    }
}

void Courier::take_orders() {
    orders_ = mailbox_.orders();
    const auto root = fmt::format("{}/{}", orders_.link.prefix, level_of(orders_.node));
    if (std::exchange(root_, root) == root) return;
    retained_.delete_all();
    applied_.clear();
}

/// The same after a power cut, so that the broker ends the dead connection at once. Its will would
/// otherwise come late.
std::string Courier::client_id() const {
    if (!orders_.link.client_id.empty()) return orders_.link.client_id;
    const auto whole = fmt::format("{} {}/{}", orders_.link.url, root_, orders_.first_pipeline);
    return fmt::format("spectrad{:015x}", digest_of(whole) >> 4);  // All that a broker must take.
}

/// Returns when the connection is no longer wanted.
void Courier::serve(Connection& connection) {
    constexpr std::size_t window = 20;  // What the library keeps in flight.
    last_answer_ = SteadyClock::now();
    connection.subscribe(availability());
    if (!applied_.empty()) {
        for (auto& entry : applied_) entry.second.tidied = false;
        while (apply_next(connection)) continue;
    }
    retained_.send_all_again();

    for (;; exchange(connection, mailbox_.waker())) {
        mailbox_.rearm();
        const bool closed = mailbox_.is_closed();
        if (mailbox_.is_outdated(orders_.revision)) return;
        if (unconfirmed_.empty()) last_answer_ = SteadyClock::now();
        while (unconfirmed_.size() < window && send_next(connection)) continue;
        if (closed && unconfirmed_.empty()) return;
    }
}

void Courier::sign_off(Connection& connection) {
    if (unconfirmed_.empty()) last_answer_ = SteadyClock::now();
    unconfirmed_.push_back({connection.publish(availability(), "offline", true)});
    while (!unconfirmed_.empty()) exchange(connection, -1);
    connection.disconnect();
}

void Courier::exchange(Connection& connection, int waker) {
    const auto news = connection.exchange(waker, 1s);
    for (const int number : news.acknowledged) {
        const auto sent = std::ranges::find(unconfirmed_, number, &Unconfirmed::number);
        if (sent == unconfirmed_.end()) continue;
        last_answer_ = SteadyClock::now();
        mailbox_.note_progress(sent->event ? sent->event->tally.get() : nullptr);
        retained_.deletion_acknowledged(sent->deleted_topic);
        unconfirmed_.erase(sent);
    }
    for (const auto& message : news.received) react(message);
    // A broker may answer pings and yet acknowledge nothing.
    if (!unconfirmed_.empty() && SteadyClock::now() > last_answer_ + 2s * orders_.link.keepalive_s)
        throw std::runtime_error{"the broker does not answer"};
}

/// Alarms and the status go first. Events and the rest take turns. False if nothing waits.
bool Courier::send_next(Connection& connection) {
    while (!retained_.has(Retained::urgent) && apply_next(connection)) continue;
    if (send_retained(connection, Retained::urgent)) return true;
    events_turn_ = !events_turn_;
    return (events_turn_ && send_event(connection)) || send_retained(connection, Retained::bulk) ||
           send_event(connection);
}

bool Courier::send_event(Connection& connection) {
    auto item = mailbox_.take_event();
    if (!item) return false;
    const auto& identity = item->tally->identity;
    const auto topic = Topics{root_, identity.pipeline}.of("event");
    const auto header = json_of(identity, item->event).dump();
    // First, so that it is put back if this fails.
    auto& sent = unconfirmed_.emplace_back(Unconfirmed{.event = std::move(item)});
    sent.number = connection.publish(topic, header, false);
    return true;
}

bool Courier::send_retained(Connection& connection, Retained::Rank rank) {
    if (!retained_.has(rank)) return false;
    const auto& [topic, value] = retained_.take(rank);
    unconfirmed_.push_back({.number = connection.publish(topic, value.payload, true),
                            .deleted_topic = value.payload.empty() ? topic : ""});
    return true;
}

bool Courier::apply_next(Connection& connection) {
    const auto snapshot = mailbox_.take_snapshot();
    if (!snapshot) return false;
    const auto& feed = *snapshot->feed;
    const Topics topics{root_, feed.identity.pipeline};
    if (feed.identity.node != orders_.node) return true;
    if (!snapshot->status) {
        retained_.condemn(topics.pipeline);
        retained_.delete_condemned();
        applied_.erase(topics.pipeline);
        return true;
    }
    auto& applied = applied_[topics.pipeline];
    apply(topics, *snapshot, applied);
    retained_.set("", availability(), "online", Retained::urgent);
    if (!std::exchange(applied.tidied, true)) tidy(connection, topics, feed);
    return true;
}

void Courier::apply(const Topics& topics, const Snapshot& snapshot, Applied& applied) {
    const auto& feed = *snapshot.feed;
    const auto& status = *snapshot.status;
    const bool is_new_run = std::exchange(applied.feed, snapshot.feed) != snapshot.feed;
    if (is_new_run) retained_.condemn(topics.pipeline);
    for (std::size_t i = 0; i < snapshot.raised.size(); ++i) {
        const auto raised = snapshot.raised[i];
        retained_.set(topics.pipeline, topics.of("alarm", status.findings.alarms[i].name),
                      !raised   ? "unknown"
                      : *raised ? "raised"
                                : "cleared",
                      Retained::urgent);
    }
    if (std::exchange(applied.status, snapshot.status) != snapshot.status) {
        retained_.set(topics.pipeline, topics.of("status"),
                      json_of(feed.identity, status, false).dump(), Retained::urgent);
        if (feed.settings.discovery) set_entity_states(topics, status, retained_);
    }
    if (!is_new_run) return;
    if (feed.settings.discovery) announce_entities(topics, feed, status, retained_);
    retained_.delete_condemned();
    applied.tidied = false;
}

/// Asks what an earlier process, under another config, has left of this pipeline. Other pipelines'
/// topics may be those of a daemon that still runs.
void Courier::tidy(Connection& connection, const Topics& topics, const Feed& feed) {
    for (const char* const leaf : {"alarm/+", "level/+", "channel/+", "floor", "health"})
        connection.fetch(topics.of(leaf));
    connection.fetch(discovery_filter(topics, feed));
    if (feed.settings.discovery) connection.subscribe(feed.settings.discovery_prefix + "/status");
}

void Courier::react(const Connection::Received& message) {
    if (message.topic == availability()) {
        // Such as the will of a connection that died unnoticed.
        if (!message.retained && message.payload != "online") retained_.send_again(message.topic);
    } else if (std::ranges::any_of(applied_, [&](const auto& entry) {
                   return message.topic == entry.second.feed->settings.discovery_prefix + "/status";
               })) {
        // Home Assistant has started.
        if (!message.retained && message.payload == "online") retained_.send_all_again();
    } else if (message.retained &&
               (message.topic.starts_with(root_ + '/') || message.topic.ends_with("/config"))) {
        retained_.found(message.topic);
    }
}

}  // namespace

void run_courier(Mailbox& mailbox) {
    Courier{mailbox}.run();
    mailbox.note_end();
}

}  // namespace spectrad::mqtt
