#pragma once

#include <deque>
#include <optional>
#include <utility>

#include "core/clock.h"
#include "sinks/zmq/zmq_message.h"

namespace spectrad {

/// Where the messages of a lossy endpoint wait, in order, for room in its subscribers' queues.
///
/// ZeroMQ's queues count messages. One that is sized for large spectra holds a few, and one
/// spectrum can end thousands of signals, so events need a budget of their own.
class ZmqBacklog {
public:
    /// A subscriber that makes no room for this long is waited for no more.
    static constexpr std::chrono::milliseconds patience{500};
    /// Once too many spectra wait, it has only this long. That lets those who keep up empty their
    /// own queues, or what is forced would pass them by too.
    static constexpr std::chrono::milliseconds grace{50}, least_grace{3};
    /// Of notices, and of spectra. Beyond it there is no grace.
    static constexpr std::int64_t most_bytes = 8 << 20;

    bool empty() const { return messages_.empty(); }
    std::size_t bytes() const { return static_cast<std::size_t>(bytes_); }
    /// Whether all must go through here. Just after events, their subscriber's queue may be full.
    bool in_use(SteadyClock::time_point now) const { return !empty() || now < in_use_until_; }

    /// `must_arrive` is false for a message that is here only to keep its place.
    void add(ZmqMessage message, bool must_arrive, SteadyClock::time_point now) {
        count(message, 1);
        messages_.push_back({std::move(message), must_arrive, now});
    }

    /// Passes each in turn to `send(message, force)`, until that returns false. Without `force` it
    /// must send to all subscribers or to none; with it, to those that have room. ZeroMQ then
    /// passes over the others until they have caught up, so each holds the rest up only once.
    template <class Send>
    void send_with(Send send, int most_spectra, SteadyClock::time_point now) {
        for (; !empty(); messages_.pop_front()) {
            auto& [message, must_arrive, added] = messages_.front();
            const bool force = must_force(most_spectra, now - added, now);
            count(message, -1);  // Sending empties it.
            if (!send(message, force)) {
                count(message, 1);
                if (!blocked_since_) blocked_since_ = now;
                return;
            }
            blocked_since_.reset();
            if (must_arrive) in_use_until_ = now + patience;
        }
    }

private:
    struct Entry {
        ZmqMessage message;
        bool must_arrive;
        SteadyClock::time_point added;
    };

    bool must_force(int most_spectra, SteadyClock::duration age,
                    SteadyClock::time_point now) const {
        if (notice_bytes_ > most_bytes) return true;
        if (spectra_ > 2 * most_spectra && bytes_ - notice_bytes_ > most_bytes) return true;
        if (!blocked_since_) return false;
        // A subscriber that always makes room just in time must not put the others ever further
        // back.
        const auto limit = spectra_ <= most_spectra ? patience
                           : age < patience         ? grace
                                                    : least_grace;
        return now - *blocked_since_ >= limit;
    }

    void count(const ZmqMessage& message, int sign) {
        const auto bytes = sign * static_cast<std::int64_t>(message.bytes);
        bytes_ += bytes;
        if (message.values.empty())
            notice_bytes_ += bytes;
        else
            spectra_ += sign;
    }

    std::deque<Entry> messages_;
    int spectra_ = 0;
    std::int64_t bytes_ = 0, notice_bytes_ = 0;
    std::optional<SteadyClock::time_point> blocked_since_;
    SteadyClock::time_point in_use_until_;
};

}  // namespace spectrad
