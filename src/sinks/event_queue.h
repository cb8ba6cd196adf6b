#pragma once

#include <deque>
#include <map>
#include <memory>

#include "core/event.h"
#include "core/settings/section.h"
#include "core/status.h"

namespace spectrad {

/// The keys `events` and `queue` of an output for events.
struct EventChoice {
    std::vector<std::string_view> kinds;  ///< Each once, in one order.
    std::size_t most_waiting = 0;

    /// Without `events`, every kind.
    static EventChoice read(const config::Section& section, std::size_t usual_most_waiting);
    bool wants(const Event& event) const;
    bool operator==(const EventChoice&) const = default;
};

/// One run's events at one output, and what has become of them.
struct EventTally {
    Identity identity;
    std::uint64_t waiting = 0, done = 0, failed = 0, dropped = 0;
};

/// Events that wait for a broker or a command. Pipelines take turns, so that a flood on one neither
/// delays nor displaces another's. The owner's lock guards it and the tallies.
class EventQueue {
public:
    struct Item {
        std::shared_ptr<EventTally> tally;
        Event event;
    };

    /// If its pipeline has `most` waiting, the oldest is dropped, but an alarm only if there is
    /// nothing else. False if one was.
    bool push(Item item, std::size_t most);
    /// For one that was taken in vain.
    void put_back(Item item);
    std::optional<Item> take();
    /// Returns how many.
    std::size_t drop_all();
    bool empty() const { return pipelines_.empty(); }

private:
    std::map<std::string, std::deque<Item>> pipelines_;  ///< None is empty.
    std::string last_served_;
};

}  // namespace spectrad
