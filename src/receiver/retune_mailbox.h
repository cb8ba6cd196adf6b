#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <mutex>
#include <stdexcept>
#include <utility>

namespace spectrad {

/// Passes retunes, one at a time, to the capture thread, which alone may touch the source.
template <class Outcome>
class RetuneMailbox {
public:
    /// Any thread. Waits for the capture thread to run `retune`, and throws what that throws.
    Outcome call(std::function<Outcome()> retune) {
        const std::lock_guard turn{callers_mutex_};
        std::packaged_task<Outcome()> task{std::move(retune)};
        auto answer = task.get_future();
        swap_in(std::move(task));
        if (answer.wait_for(patience) == std::future_status::ready) return answer.get();
        // It is withdrawn, so that a radio which comes back later springs no surprise.
        const bool untouched = swap_in({}).valid();
        throw std::runtime_error{untouched ? "the radio is not responding; nothing was changed"
                                           : "the radio has not answered, and may yet retune"};
    }

    /// The capture thread, between reads.
    void serve() {
        if (!has_task_) return;
        if (auto task = swap_in({}); task.valid()) task();
    }

private:
    static constexpr std::chrono::seconds patience{5};

    std::packaged_task<Outcome()> swap_in(std::packaged_task<Outcome()> task) {
        const std::lock_guard lock{task_mutex_};
        has_task_ = task.valid();
        return std::exchange(task_, std::move(task));
    }

    std::mutex callers_mutex_, task_mutex_;
    std::packaged_task<Outcome()> task_;
    std::atomic<bool> has_task_ = false;
};

}  // namespace spectrad
