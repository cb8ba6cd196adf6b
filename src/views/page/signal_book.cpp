#include "views/page/signal_book.h"

namespace spectrad::web {

void SignalBook::note(const SignalEvent& signal) {
    const std::lock_guard lock{mutex_};
    ++edition_;
    if (!signal.ended) {
        if (open_.size() < most_open) open_[signal.id] = signal;
        return;
    }
    open_.erase(signal.id);
    if (ended_.size() == most_ended) ended_.pop_front();
    ended_.push_back(signal);
}

std::uint64_t SignalBook::edition() const {
    const std::lock_guard lock{mutex_};
    return edition_;
}

std::vector<SignalEvent> SignalBook::signals() const {
    const std::lock_guard lock{mutex_};
    std::vector<SignalEvent> all{ended_.begin(), ended_.end()};
    for (const auto& entry : open_) all.push_back(entry.second);
    return all;
}

}  // namespace spectrad::web
