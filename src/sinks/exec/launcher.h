#pragma once

#include <condition_variable>
#include <mutex>

#include "core/log.h"
#include "sinks/event_queue.h"
#include "sinks/exec/child.h"

namespace spectrad::exec {

struct Settings {
    std::vector<std::string> command;
    std::filesystem::path folder;
    EventChoice events;
    std::size_t most_children = 1;
    double timeout_s = 60;
};

/// Runs one command for each event, from a thread of its own. Any thread may call anything, and
/// only the calls named so wait.
class Launcher {
public:
    static std::shared_ptr<Launcher> start(Settings settings);
    explicit Launcher(Settings settings) : settings_{std::move(settings)} {}

    const Settings& settings() const { return settings_; }
    void push(EventQueue::Item item, bool may_drop);
    /// Waits a moment for that run to have only a few events waiting. False if it still has more.
    bool await_room(const EventTally& tally);
    OutputStatus status(const EventTally& tally, const std::string& label);

    /// Takes no more events, and ends once those that wait have had their commands.
    void close();
    /// Stops all that is not done in under a second.
    void hurry();
    bool has_ended();
    void await_end();

private:
    using Time = SteadyClock::time_point;
    struct Running {
        Child child;
        std::shared_ptr<EventTally> tally;
        Time start;
        int last_signal = 0;
    };

    void run();
    void launch(const EventQueue::Item& item, std::unique_lock<std::mutex>& lock);
    bool tend(Running& running, Time now);
    void note_outcome(EventTally& tally, const std::optional<std::string>& failure);
    void note_problem(std::string problem);

    const Settings settings_;
    std::vector<Running> running_;  ///< The thread's own.

    std::mutex mutex_;
    std::condition_variable work_, progress_;
    EventQueue queue_;
    bool closed_ = false, ended_ = false;
    Time give_up_ = Time::max();
    std::string problem_;
    Time problem_ends_;
    log::RateLimit failure_warning_, drop_warning_;
};

}  // namespace spectrad::exec
