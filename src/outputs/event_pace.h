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
    bool admit(int queue_length, SteadyClock::time_point now) {
        if (now - second_began_ >= std::chrono::seconds{1}) {
            second_began_ = now;
            full_steps_ = 0;
        }
        if (now - step_began_ >= step) {
            step_began_ = now;
            sent_ = 0;
        }
        if (full_steps_ >= most_full_steps) return true;
        if (sent_ >= queue_length / 4) return false;
        if (++sent_ == queue_length / 4) ++full_steps_;
        return true;
    }

private:
    /// In a second. The pipeline waits for each, and must lose events sooner than a radio's
    /// samples.
    static constexpr int most_full_steps = 128;

    SteadyClock::time_point second_began_, step_began_;
    int full_steps_ = 0, sent_ = 0;
};

}  // namespace spectrad
