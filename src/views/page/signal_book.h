#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "core/messages.h"

namespace spectrad::web {

struct Signal {
    std::int64_t id = 0;
    std::int64_t time_ns = 0;
    double duration_s = 0, center_hz = 0, bandwidth_hz = 0, peak_db = 0;
    bool open = false;
};

/// The signals that are on the air, and the last that ended. It is kept with no viewer too, since
/// a carrier is announced only once, and a viewer may come days later. Any thread.
class SignalBook {
public:
    static constexpr std::size_t most_open = 1024, most_ended = 64;

    /// Ignores events of other kinds.
    void note(const Event& event);

    /// Changes whenever signals() does.
    std::uint64_t edition() const;
    std::vector<Signal> signals() const;

private:
    mutable std::mutex mutex_;
    std::map<std::int64_t, Signal> open_;
    std::deque<Signal> ended_;
    std::uint64_t edition_ = 0;
};

}  // namespace spectrad::web
