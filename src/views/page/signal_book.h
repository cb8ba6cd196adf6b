#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <vector>

#include "core/event.h"

namespace spectrad::web {

/// The signals that are on the air, and the last that ended. It is kept with no viewer too, since
/// a carrier is announced only once, and a viewer may come days later. Any thread.
class SignalBook {
public:
    static constexpr std::size_t most_open = 1024, most_ended = 64;

    void note(const SignalEvent& signal);

    /// Changes whenever signals() does.
    std::uint64_t edition() const;
    std::vector<SignalEvent> signals() const;

private:
    mutable std::mutex mutex_;
    std::map<std::uint64_t, SignalEvent> open_;
    std::deque<SignalEvent> ended_;
    std::uint64_t edition_ = 0;
};

}  // namespace spectrad::web
