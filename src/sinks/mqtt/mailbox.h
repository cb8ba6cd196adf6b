#pragma once

#include <condition_variable>
#include <mutex>
#include <set>

#include "core/file_descriptor.h"
#include "core/log.h"
#include "sinks/mqtt/snapshot.h"

namespace spectrad::mqtt {

/// All that passes between the pipelines and the thread that talks to their broker. Any thread may
/// call anything, and only the calls named so wait.
class Mailbox {
public:
    /// What the thread should be doing. With another `revision` it must connect anew.
    struct Orders {
        LinkSettings link;
        std::string node, first_pipeline;
        unsigned revision = 0;  ///< 0 until there is a run, and so a node's name.
    };

    explicit Mailbox(LinkSettings link);

    // For the destination and its sinks.

    void configure(const LinkSettings& link);
    void admit(const Identity& identity);
    void post(Snapshot snapshot);
    void post(const std::shared_ptr<Feed>& feed, const Event& event);
    OutputStatus status(const Feed& feed);
    /// If that is this broker's status: by the time that it gets it, it is no longer away.
    void amend_for_broker(OutputStatus& output) const;
    /// Changes with each connection that is made, and is 0 while there is none.
    unsigned session();
    /// The thread ends once the broker has all that waits, or has stopped taking it.
    void close();
    void hurry();
    bool has_ended();
    void await_end();

    // For the thread.

    Orders orders();

    bool is_outdated(unsigned revision);
    bool is_closed();
    /// Can be read when there may be something new, until rearm().
    int waker() const { return waker_.get(); }
    void rearm();
    void await_orders(unsigned revision, SteadyClock::duration longest);

    std::optional<Snapshot> take_snapshot();
    std::optional<EventQueue::Item> take_event();
    void put_back(EventQueue::Item item);
    /// The broker has acknowledged a message, which was that run's event if there is one.
    void note_progress(EventTally* tally);
    void note_connected();
    void note_failure(const std::string& cause);
    void note_end();

private:
    using Time = SteadyClock::time_point;

    void wake();
    void keep_last_snapshots();
    void give_up_events();

    const std::string url_;
    const FileDescriptor waker_;

    std::mutex mutex_;
    std::condition_variable changed_;
    Orders orders_;
    std::deque<Snapshot> snapshots_;
    EventQueue events_;
    std::size_t unconfirmed_ = 0;  ///< Events that were taken, and not acknowledged yet.
    unsigned sessions_ = 0;
    bool connected_ = false, woken_ = false, closed_ = false, ended_ = false, gave_up_ = false;
    std::optional<std::string> failure_;  ///< Since the last connection was made.
    Time backlog_since_, last_progress_, connected_at_, dropping_until_, give_up_ = Time::max();
    std::set<std::string> logged_;  ///< Causes, since a connection last held for a while.
    bool owes_good_news_ = true;
    log::RateLimit drop_warning_;
};

}  // namespace spectrad::mqtt
