#include "sinks/exec/launcher.h"

#include <algorithm>
#include <csignal>
#include <nlohmann/json.hpp>

#include "core/background.h"
#include "formats/wire.h"
#include "sinks/exec/command_line.h"

namespace spectrad::exec {

using namespace std::chrono_literals;

std::shared_ptr<Launcher> Launcher::start(Settings settings) {
    // If it was inherited as ignored, the kernel would throw each exit status away.
    std::signal(SIGCHLD, SIG_DFL);
    auto launcher = std::make_shared<Launcher>(std::move(settings));
    in_background("exec", [launcher] { launcher->run(); });
    return launcher;
}

void Launcher::push(EventQueue::Item item, bool may_drop) {
    const std::lock_guard lock{mutex_};
    auto& tally = *item.tally;
    if (closed_) {
        ++tally.dropped;
        return;
    }
    if (!queue_.push(std::move(item), may_drop ? settings_.events.most_waiting : SIZE_MAX)) {
        note_problem("cannot keep up, so events are dropped; raise 'max_children'");
        if (drop_warning_.allow())
            log::warning("{}: {} {}", tally.identity.pipeline, settings_.command[0], problem_);
    }
    work_.notify_one();
}

/// Few, so that a recording's clips are not deleted for want of room before their turn has come.
bool Launcher::await_room(const EventTally& tally) {
    const auto few = std::min<std::uint64_t>(settings_.events.most_waiting, 16);
    std::unique_lock lock{mutex_};
    return progress_.wait_for(lock, 100ms, [&] { return tally.waiting < few; });
}

OutputStatus Launcher::status(const EventTally& tally, const std::string& label) {
    const std::lock_guard lock{mutex_};
    return {"command",
            "commands",
            {"program", label},
            {{"succeeded", "Commands that exited with status 0.", tally.done},
             {"failed", "Commands that could not start, failed or took too long.", tally.failed},
             {"events_waiting", "Events that wait for their command.", tally.waiting, false},
             {"events_dropped", "Events for which no command was run.", tally.dropped}},
            SteadyClock::now() < problem_ends_ ? std::optional{problem_} : std::nullopt};
}

void Launcher::close() {
    const std::lock_guard lock{mutex_};
    closed_ = true;
    work_.notify_one();
}

void Launcher::hurry() {
    const std::lock_guard lock{mutex_};
    give_up_ = std::min(give_up_, SteadyClock::now() + 600ms);
    work_.notify_one();
}

bool Launcher::has_ended() {
    const std::lock_guard lock{mutex_};
    return ended_;
}

void Launcher::await_end() {
    std::unique_lock lock{mutex_};
    progress_.wait(lock, [this] { return ended_; });
}

void Launcher::run() {
    std::unique_lock lock{mutex_};
    for (;;) {
        const auto now = SteadyClock::now();
        if (now >= give_up_) {
            closed_ = true;
            if (const auto count = queue_.drop_all())
                log::warning(
                    "{} was not run for the last {} event(s), since the daemon is stopping",
                    settings_.command[0], count);
        }
        for (auto one = running_.begin(); one != running_.end();)
            one = tend(*one, now) ? running_.erase(one) : one + 1;

        if (running_.size() < settings_.most_children && !queue_.empty()) {
            launch(queue_.take().value(), lock);
            progress_.notify_all();
        } else if (!running_.empty()) {
            // A board's old kernel has no descriptor for a process, so they are polled.
            const auto age = now - running_.back().start;
            work_.wait_for(lock, std::clamp<SteadyClock::duration>(age / 4, 1ms, 50ms));
        } else if (closed_) {
            break;
        } else {
            work_.wait(lock);
        }
    }
    ended_ = true;
    progress_.notify_all();
}

void Launcher::launch(const EventQueue::Item& item, std::unique_lock<std::mutex>& lock) {
    lock.unlock();
    std::optional<std::string> failure;
    try {
        auto fields = json_of(item.tally->identity, item.event);
        const auto header = fields.dump() + '\n';
        // A file's name need not be the UTF-8 that a header can hold.
        if (const auto* const clip = std::get_if<ClipEvent>(&item.event))
            fields["path"] = clip->path;
        running_.push_back({Child{filled(settings_.command, fields), settings_.folder, header},
                            item.tally, SteadyClock::now()});
    } catch (const std::exception& error) {
        failure = error.what();
    }
    lock.lock();
    if (failure) note_outcome(*item.tally, failure);
}

/// True once it is gone.
bool Launcher::tend(Running& running, Time now) {
    if (running.child.is_gone()) {
        note_outcome(*running.tally, running.last_signal == 0 ? running.child.failure()
                                     : now >= give_up_
                                         ? "was ended, since the daemon is stopping"
                                         : fmt::format("was ended at its 'timeout' of {:g} s",
                                                       settings_.timeout_s));
        return true;
    }
    const double overdue_s = seconds_in(now - running.start) - settings_.timeout_s;
    const int due = overdue_s >= 1 || now - 150ms >= give_up_ ? SIGKILL
                    : overdue_s >= 0 || now >= give_up_       ? SIGTERM
                                                              : 0;
    if (due != running.last_signal) running.child.signal(running.last_signal = due);
    return false;
}

void Launcher::note_outcome(EventTally& tally, const std::optional<std::string>& failure) {
    ++(failure ? tally.failed : tally.done);
    if (failure) {
        note_problem(*failure);
        if (failure_warning_.allow())
            log::warning("{}: {} {}", tally.identity.pipeline, settings_.command[0], problem_);
    } else if (queue_.empty()) {
        problem_ends_ = {};
    }
}

/// The next event may be months away, and one failure must not mark all that time.
void Launcher::note_problem(std::string problem) {
    problem_ = std::move(problem);
    problem_ends_ = SteadyClock::now() + 10min;
}

}  // namespace spectrad::exec
