#pragma once

#include <optional>

#include "core/clock.h"

namespace spectrad::gpu {

/// Notices an engine that is the reason why a live source's slots stay full.
class PaceWatch {
public:
    /// Long enough for a governor to raise the clock, and no longer than a radio's ring lasts.
    static constexpr std::chrono::milliseconds span{500};

    /// Call it for each batch, which stood for `signal_s` and was waited for from `start` to `end`.
    /// Gives the engine's speed, as a share of real time, if that has been too low for a whole
    /// span.
    std::optional<double> note(bool behind, double signal_s, SteadyClock::time_point start,
                               SteadyClock::time_point end) noexcept {
        if (!behind) restart();
        if (!behind) return std::nullopt;
        if (batches_++ == 0) {
            start_ = start;
            signal_s_ = waited_s_ = 0;
        }
        signal_s_ += signal_s;
        waited_s_ += seconds_in(end - start);
        if (end - start_ < span || batches_ < 2) return std::nullopt;
        restart();
        const double passed_s = seconds_in(end - start_);
        // It is catching up, or the time goes elsewhere.
        if (signal_s_ >= passed_s || waited_s_ < passed_s / 2) return std::nullopt;
        return signal_s_ / passed_s;
    }

    void restart() noexcept { batches_ = 0; }

private:
    unsigned batches_ = 0;
    SteadyClock::time_point start_;
    double signal_s_ = 0, waited_s_ = 0;
};

}  // namespace spectrad::gpu
