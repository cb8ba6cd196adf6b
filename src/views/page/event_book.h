#pragma once

#include <map>

#include "views/page/recent.h"

namespace spectrad::web {

/// One run's signals that are on the air and alarms that are raised. It is kept with no viewer too,
/// since a carrier is announced only once, and a viewer may come days later. Whatever has ended
/// goes on to the pipeline's recent past. Any thread.
class EventBook {
public:
    static constexpr std::size_t most_open = 1024;

    explicit EventBook(std::shared_ptr<Recent> recent) : recent_{std::move(recent)} {}

    void note(const Event& event);
    /// The run is over, and will not see the end of what is still open.
    void close(std::int64_t time_ns);

    /// Changes with each event.
    std::uint64_t edition() const noexcept { return edition_; }
    std::vector<history::Entry> open() const;

private:
    std::optional<history::Entry> ended_by(const Event& event);

    const std::shared_ptr<Recent> recent_;
    mutable std::mutex mutex_;
    std::map<std::uint64_t, SignalEvent> signals_;
    std::vector<history::Entry> alarms_;
    std::atomic<std::uint64_t> edition_ = 1;
};

}  // namespace spectrad::web
