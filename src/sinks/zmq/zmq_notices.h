#pragma once

#include <algorithm>
#include <deque>
#include <optional>

#include "core/status.h"
#include "sinks/zmq/zmq_message.h"

namespace spectrad {

/// A message whose sender cannot wait: a status, an event, or a spectrum that one of those ends.
struct ZmqNotice {
    ZmqMessage message;
    bool must_arrive = false;
    std::optional<State> state;  ///< Of a status.
};

/// The notices that wait, in order, while a subscriber holds their endpoint up.
///
/// Spectra do not pile up here, since their sender goes on only after a flush. Of a pipeline's
/// statuses in one state, only the first and the latest stay; the endpoint limits their bytes.
class ZmqNotices {
public:
    static constexpr std::size_t most_event_bytes = 8 << 20;

    bool empty() const { return entries_.empty(); }

    void add(ZmqNotice notice) {
        const bool repeats = notice.state && supersede(notice);
        entries_.push_back({std::move(notice), repeats});
        event_bytes_ += entries_.back().event_bytes();
        while (event_bytes_ > most_event_bytes) {
            const auto oldest = std::ranges::find_if(entries_, &Entry::event_bytes);
            event_bytes_ -= oldest->event_bytes();
            entries_.erase(oldest);
        }
    }

    ZmqNotice take() {
        event_bytes_ -= entries_.front().event_bytes();
        auto notice = std::move(entries_.front().notice);
        entries_.pop_front();
        return notice;
    }

private:
    struct Entry {
        ZmqNotice notice;
        bool repeats;  ///< An earlier status has told of the same state.

        std::size_t event_bytes() const {
            return !notice.state && notice.message.values.empty() ? notice.message.bytes : 0;
        }
    };

    /// Drops the status that this one makes needless, if any. Returns what its `repeats` is to be.
    bool supersede(const ZmqNotice& status) {
        const auto last = std::find_if(entries_.rbegin(), entries_.rend(), [&](const Entry& entry) {
            return entry.notice.message.topic == status.message.topic;
        });
        if (last == entries_.rend() || last->notice.state != status.state) return false;
        const bool repeated = last->repeats;
        if (!repeated && last != entries_.rbegin()) return true;
        entries_.erase(std::next(last).base());
        return repeated;
    }

    std::deque<Entry> entries_;
    std::size_t event_bytes_ = 0;
};

}  // namespace spectrad
