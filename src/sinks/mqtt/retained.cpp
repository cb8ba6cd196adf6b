#include "sinks/mqtt/retained.h"

#include <utility>

namespace spectrad::mqtt {

void Retained::set(const std::string& owner, const std::string& topic, std::string payload,
                   Rank rank) {
    auto& entry = *topics_.try_emplace(topic).first;
    auto& value = entry.second;
    value.owner = owner;
    value.rank = rank;
    value.condemned = false;
    if (value.payload == payload) return;
    value.payload = std::move(payload);
    enqueue(entry);
}

void Retained::condemn(const std::string& owner) {
    for (auto& [topic, value] : topics_)
        if (value.owner == owner) value.condemned = true;
}

void Retained::delete_condemned() {
    for (auto& [topic, value] : topics_)
        if (value.condemned) set(value.owner, topic, {}, bulk);
}

void Retained::delete_all() {
    for (auto& [topic, value] : topics_) value.condemned = true;
    delete_condemned();
}

void Retained::found(const std::string& topic) {
    if (const auto [entry, is_new] = topics_.try_emplace(topic); is_new) enqueue(*entry);
}

void Retained::send_again(const std::string& topic) {
    if (const auto entry = topics_.find(topic); entry != topics_.end()) enqueue(*entry);
}

void Retained::send_all_again() {
    for (auto& queue : waiting_) queue.clear();
    // That of no pipeline is the availability, which must not vouch for what the broker had before.
    for (const bool owned : {true, false}) {
        for (auto& entry : topics_) {
            if (entry.second.owner.empty() == owned) continue;
            entry.second.waiting = false;
            enqueue(entry);
        }
    }
}

const Retained::Entry& Retained::take(Rank rank) {
    auto& entry = *waiting_[rank].front();
    waiting_[rank].pop_front();
    entry.second.waiting = false;
    return entry;
}

/// Until then a deletion is kept, so that it outlasts a lost connection.
void Retained::deletion_acknowledged(const std::string& topic) {
    const auto entry = topics_.find(topic);
    if (entry != topics_.end() && entry->second.payload.empty() && !entry->second.waiting)
        topics_.erase(entry);
}

void Retained::enqueue(Entry& entry) {
    if (!std::exchange(entry.second.waiting, true)) waiting_[entry.second.rank].push_back(&entry);
}

}  // namespace spectrad::mqtt
