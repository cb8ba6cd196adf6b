#pragma once

#include <chrono>

#include "core/clock.h"

namespace spectrad {

/// A queue that is sized for large spectra holds few messages, and one spectrum can end hundreds of
/// signals. Sent all at once, their events would overflow it before ZeroMQ's thread had woken.
class EventPace {
public:
    static constexpr std::chrono::milliseconds step{2};

    /// Whether one more event may go now, into a queue of that many messages.
    bool admit(int queue_length) {
        if (const auto now = SteadyClock::now(); now - step_began_ >= step) {
            step_began_ = now;
            sent_ = 0;
        }
        if (sent_ >= queue_length / 4) return false;
        ++sent_;
        return true;
    }

private:
    SteadyClock::time_point step_began_;
    int sent_ = 0;
};

}  // namespace spectrad
