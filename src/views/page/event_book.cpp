#include "views/page/event_book.h"

#include <algorithm>

namespace spectrad::web {

void EventBook::note(const Event& event) {
    // The page lists none of these, and a turn of the dial would push out the alarms and clips.
    if (std::holds_alternative<Retuned>(event) || std::holds_alternative<ClockStep>(event) ||
        std::holds_alternative<EngineSwitch>(event))
        return;
    if (auto entry = ended_by(event)) recent_->add(std::move(*entry));
    ++edition_;
}

std::optional<history::Entry> EventBook::ended_by(const Event& event) {
    const std::lock_guard lock{mutex_};
    if (const auto* signal = std::get_if<SignalEvent>(&event)) {
        if (!signal->ended) {
            if (signals_.size() < most_open) signals_[signal->id] = *signal;
            return std::nullopt;
        }
        signals_.erase(signal->id);
    }
    auto entry = history::entry_of(event);
    const auto* alarm = std::get_if<AlarmEvent>(&event);
    if (!alarm) return entry;

    std::optional<history::Entry> ended;
    const auto raised = std::ranges::find(alarms_, alarm->name, &history::Entry::name);
    if (raised != alarms_.end()) {
        ended = std::move(*raised);
        ended->time.to_ns = std::max(ended->time.from_ns, alarm->time_ns);
        ended->open = alarm->raised;
        alarms_.erase(raised);
    }
    if (alarm->raised) alarms_.push_back(std::move(entry));
    return ended;
}

void EventBook::close(std::int64_t time_ns) {
    for (auto& entry : open()) {
        entry.time.to_ns = std::max(entry.time.to_ns, time_ns);
        recent_->add(std::move(entry));
    }
    const std::lock_guard lock{mutex_};
    signals_.clear();
    alarms_.clear();
    ++edition_;
}

std::vector<history::Entry> EventBook::open() const {
    std::unique_lock lock{mutex_};
    auto all = alarms_;
    std::vector<SignalEvent> signals;
    signals.reserve(signals_.size());
    for (const auto& known : signals_) signals.push_back(known.second);
    lock.unlock();
    for (const auto& signal : signals) all.push_back(history::entry_of(signal));
    return all;
}

}  // namespace spectrad::web
