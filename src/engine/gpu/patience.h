#pragma once

#include <chrono>
#include <functional>

namespace spectrad::gpu {

/// How long to wait for a driver. One that uses the processor is at work, compiling or computing,
/// and gets far longer than one that only sleeps. Where the two limits are equal, its use of the
/// processor counts for nothing.
struct Patience {
    std::chrono::milliseconds while_idle;
    std::chrono::milliseconds in_all;
};

/// Arm's compiler has been seen to take minutes.
inline constexpr Patience patience_at_start{std::chrono::seconds{20}, std::chrono::minutes{10}};

/// Tells a hang from slow work. It counts the waiter's steps rather than reading a clock, so that
/// time for which the whole process was stopped or starved is not held against the driver.
class HangDetector {
public:
    static constexpr std::chrono::milliseconds step{100};

    explicit HangDetector(const Patience& patience) noexcept : patience_{patience} {}

    /// Call it after each `step` of waiting in vain. `cpu_time` gives what the driver has used.
    bool gives_up(const std::function<std::chrono::milliseconds()>& cpu_time) {
        waited_ += step;
        idle_ += step;
        if (waited_ >= patience_.in_all) return true;
        // Not at once: short waits are common, and work done just before a hang proves nothing.
        if (idle_ == 3 * step) cpu_time_before_ = cpu_time();
        if (idle_ < patience_.while_idle) return false;
        if (cpu_time() - cpu_time_before_ < idle_ / 50) return true;
        idle_ = {};
        return false;
    }

    double seconds_waited() const noexcept {
        return std::chrono::duration<double>{waited_}.count();
    }

private:
    Patience patience_;
    std::chrono::milliseconds waited_{}, idle_{}, cpu_time_before_{};
};

}  // namespace spectrad::gpu
