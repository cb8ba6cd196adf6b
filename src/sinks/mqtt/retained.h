#pragma once

#include <deque>
#include <map>
#include <string>

namespace spectrad::mqtt {

/// What a broker should retain, and which of it has yet to be sent. A topic that changes faster
/// than the broker takes it waits only once. An empty payload deletes its topic.
class Retained {
public:
    enum Rank { urgent, bulk };
    struct Value {
        std::string owner, payload;
        Rank rank = bulk;
        bool waiting = false;
        bool condemned = false;
    };
    using Entry = std::pair<const std::string, Value>;

    void set(const std::string& owner, const std::string& topic, std::string payload, Rank rank);
    /// Between these two, all of that owner's topics that are not set again are deleted.
    void condemn(const std::string& owner);
    void delete_condemned();
    void delete_all();
    /// The broker has it from earlier. If it is not wanted now, it is deleted.
    void found(const std::string& topic);

    void send_again(const std::string& topic);
    void send_all_again();
    bool has(Rank rank) const { return !waiting_[rank].empty(); }
    /// There must be one. It is valid until the next call of anything.
    const Entry& take(Rank rank);
    void deletion_acknowledged(const std::string& topic);

private:
    void enqueue(Entry& entry);

    std::map<std::string, Value> topics_;
    std::deque<Entry*> waiting_[2];
};

}  // namespace spectrad::mqtt
