#include "service/web/errands.h"

#include <sys/resource.h>

#include <atomic>
#include <mutex>
#include <utility>
#include <vector>

#include "core/background.h"

namespace spectrad::web {

struct Errands::Errand {
    Work work;
    std::stop_source stop;
    Messages messages;  ///< The worker's until it is done.
    std::atomic<bool> done = false, failed = false;
};

struct Errands::Queue {
    /// Null ends the thread.
    std::shared_ptr<Errand> take() {
        const std::lock_guard lock{mutex};
        std::shared_ptr<Errand> errand;
        for (; !errand && !waiting.empty(); waiting.erase(waiting.begin()))
            errand = waiting.front().lock();
        has_worker = errand != nullptr;
        return errand;
    }

    void work_off() {
        constexpr int niceness = 10;
        ::setpriority(PRIO_PROCESS, 0, niceness);  // On Linux, that is this thread's alone.
        while (const auto errand = take()) {
            try {
                errand->messages = std::exchange(errand->work, {})(errand->stop.get_token());
                errand->done = true;
            } catch (const std::exception&) {
                errand->failed = true;
            }
        }
    }

    std::mutex mutex;
    std::vector<std::weak_ptr<Errand>> waiting;
    bool has_worker = false;
};

Errands::Ticket::~Ticket() { errand_->stop.request_stop(); }

std::optional<std::string> Errands::Ticket::next() {
    if (!errand_->done || errand_->messages.empty()) return std::nullopt;
    auto message = std::move(errand_->messages.front());
    errand_->messages.pop_front();
    return message;
}

bool Errands::Ticket::has_failed() const noexcept { return errand_->failed; }

Errands::Errands() : queue_{std::make_shared<Queue>()} {}

std::unique_ptr<Errands::Ticket> Errands::submit(Work work) {
    auto errand = std::make_shared<Errand>();
    errand->work = std::move(work);
    const std::lock_guard lock{queue_->mutex};
    std::erase_if(queue_->waiting, [](const auto& other) { return other.expired(); });
    queue_->waiting.push_back(errand);
    if (!queue_->has_worker) in_background("past", [queue = queue_] { queue->work_off(); });
    queue_->has_worker = true;
    return std::make_unique<Ticket>(std::move(errand));
}

}  // namespace spectrad::web
