#pragma once

#include <algorithm>

#include "core/clock.h"

namespace spectrad::watch {

/// When to draw. SSH would take megabytes that its link cannot carry, and show them late.
class Pacer {
public:
    static constexpr std::chrono::milliseconds frame_period{100};
    static constexpr std::size_t bytes_per_second = 48 << 10;

    bool is_due(SteadyClock::time_point now) const { return now >= due_at(); }

    /// Until the next frame, or until it is time to look again.
    std::chrono::milliseconds wait_from(SteadyClock::time_point now) const {
        const auto wait = std::chrono::ceil<std::chrono::milliseconds>(due_at() - now);
        return std::clamp(wait, {}, frame_period);
    }

    /// The user is waiting, so the next frame comes sooner, and is not counted.
    void hurry() { hurried_ = true; }

    void note_frame(std::size_t bytes, SteadyClock::time_point now) {
        cost_ = std::chrono::microseconds{std::uint64_t{bytes} * 1'000'000 / bytes_per_second};
        if (!hurried_) paid_at_ = std::max(paid_at_, now) + cost_;
        drawn_at_ = now;
        hurried_ = false;
    }

private:
    SteadyClock::time_point due_at() const {
        // The credit lets a new scale redraw the screen without a halt.
        constexpr std::chrono::seconds credit{2};
        if (hurried_)
            return drawn_at_ + std::max<SteadyClock::duration>(frame_period / 3, cost_ / 16);
        return std::max(drawn_at_ + frame_period, paid_at_ - credit);
    }

    SteadyClock::time_point drawn_at_, paid_at_;
    SteadyClock::duration cost_{};  ///< Of the last frame.
    bool hurried_ = false;
};

}  // namespace spectrad::watch
