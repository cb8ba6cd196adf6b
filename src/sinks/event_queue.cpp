#include "sinks/event_queue.h"

#include <algorithm>

#include "formats/wire.h"

namespace spectrad {

EventChoice EventChoice::read(const config::Section& section, std::size_t usual_most_waiting) {
    EventChoice choice{.most_waiting = usual_most_waiting};
    for (const auto& event : event_of_each_kind()) choice.kinds.push_back(kind_of(event));
    if (const auto list = section.find("events")) {
        std::vector<std::string_view> chosen(choice.kinds.size());
        for (const auto& item : list->items()) {
            const auto index = item.choice(choice.kinds);
            chosen[index] = choice.kinds[index];
        }
        std::erase(chosen, "");
        choice.kinds = std::move(chosen);
    }
    if (const auto value = section.find("queue"))
        choice.most_waiting = static_cast<std::size_t>(value->quantity(Quantity::count, 1, 1e5));
    return choice;
}

bool EventChoice::wants(const Event& event) const {
    return std::ranges::count(kinds, kind_of(event)) > 0;
}

bool EventQueue::push(Item item, std::size_t most) {
    auto& items = pipelines_[item.tally->identity.pipeline];
    ++item.tally->waiting;
    items.push_back(std::move(item));
    if (items.size() <= most) return true;
    auto victim = std::ranges::find_if(
        items, [](const Item& one) { return !std::holds_alternative<AlarmEvent>(one.event); });
    if (victim == items.end()) victim = items.begin();
    --victim->tally->waiting;
    ++victim->tally->dropped;
    items.erase(victim);
    return false;
}

void EventQueue::put_back(Item item) {
    ++item.tally->waiting;
    auto& items = pipelines_[item.tally->identity.pipeline];
    items.push_front(std::move(item));
}

std::optional<EventQueue::Item> EventQueue::take() {
    if (empty()) return std::nullopt;
    auto turn = pipelines_.upper_bound(last_served_);
    if (turn == pipelines_.end()) turn = pipelines_.begin();
    last_served_ = turn->first;
    auto item = std::move(turn->second.front());
    turn->second.pop_front();
    if (turn->second.empty()) pipelines_.erase(turn);
    --item.tally->waiting;
    return item;
}

std::size_t EventQueue::drop_all() {
    std::size_t count = 0;
    for (; const auto item = take(); ++count) ++item->tally->dropped;
    return count;
}

}  // namespace spectrad
