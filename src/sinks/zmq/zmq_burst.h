#pragma once

#include <deque>

#include "core/clock.h"
#include "sinks/zmq/zmq_message.h"

namespace spectrad {

/// Messages that wait to be sent together, so that ZeroMQ's thread and the subscribers wake once
/// for all of them.
class ZmqBurst {
public:
    /// Whether one more may wait, for a queue of that many messages. The first after a pause never
    /// does.
    bool has_room_for(std::size_t bytes, int queue_length) const {
        constexpr std::size_t most_bytes = 256 << 10;  // They are still in the cache when they go.
        constexpr std::chrono::milliseconds longest_wait{10};
        return bytes_ + bytes <= most_bytes && std::ssize(messages_) < queue_length / 4 &&
               SteadyClock::now() - begun_ < longest_wait;
    }

    /// A spectrum has just gone without waiting.
    void begin() { begun_ = SteadyClock::now(); }

    void add(ZmqMessage message) {
        bytes_ += message.header.size() + message.values.size();
        messages_.push_back(std::move(message));
    }

    /// Passes each in turn to `send`, until that returns false. True if all have gone.
    template <class Send>
    bool send_with(Send send) {
        for (; !messages_.empty(); messages_.pop_front())
            if (!send(messages_.front())) return false;
        bytes_ = 0;
        return true;
    }

private:
    std::deque<ZmqMessage> messages_;
    std::size_t bytes_ = 0;
    SteadyClock::time_point begun_;
};

}  // namespace spectrad
