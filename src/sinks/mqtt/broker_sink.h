#pragma once

#include "sinks/mqtt/mailbox.h"
#include "sinks/sink.h"

namespace spectrad::mqtt {

/// Decides when a run's state is worth a message. It never waits.
class BrokerSink final : public Sink {
public:
    BrokerSink(std::shared_ptr<Mailbox> mailbox, std::shared_ptr<Feed> feed)
        : mailbox_{std::move(mailbox)}, last_{std::move(feed)} {}

    void publish(const Status& status) override;
    void publish(const Event& event) override;
    std::optional<OutputStatus> status() const override { return mailbox_->status(*last_.feed); }

private:
    const std::shared_ptr<Mailbox> mailbox_;

    std::mutex mutex_;
    Snapshot last_;
    unsigned session_ = 0;
    bool was_healthy_ = true;
    SteadyClock::time_point posted_at_;
    /// The system's time at the last alarm's event, until the next status.
    std::optional<std::int64_t> alarm_ns_;
};

}  // namespace spectrad::mqtt
