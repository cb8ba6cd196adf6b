#pragma once

#include "service/daemon.h"
#include "service/event_loop.h"
#include "station/supervisor.h"

namespace spectrad {

/// Throws InputError.
Supervisor::ConfigPointer read_config(const ConfigRecipe& recipe);

/// Runs reloads off the event loop, one at a time. Those asked for meanwhile share the next one,
/// which reads the file afresh. Event loop only.
class Reloader {
public:
    struct Outcome {
        Changes changes;
        std::optional<std::string> error;
        bool config_is_wrong = false;  ///< Rather than impossible to apply just now.
        bool adjusted = false;         ///< It was adjust()'s.
    };
    using Listener = std::function<void(const Outcome&)>;

    /// `on_begin` and `on_end` hear of every reload, and `on_end` of every adjustment too.
    Reloader(EventLoop& loop, Supervisor& supervisor, ConfigRecipe recipe,
             EventLoop::Handler on_begin, Listener on_end);

    /// Requests wait while this is off, as it is at first.
    void allow(bool allowed);
    void request(Listener listener = {});
    /// Has Supervisor::adjust() take a turn among the reloads.
    void adjust(Supervisor::Edit edit, Listener listener);
    /// Calls `retune` while no reload is under way, and begins none until retune_ended(). A reload
    /// notes the tunings as it begins, and would lose a later one.
    void between_reloads(EventLoop::Handler retune);
    void retune_ended();
    bool busy() const { return busy_; }

private:
    void begin_if_due();
    void begin_retunes();
    void begin(std::function<Outcome()> work, std::vector<Listener> listeners);
    Outcome reload() const;
    Outcome adjusted(const Supervisor::Edit& edit) const;

    EventLoop& loop_;
    Supervisor& supervisor_;
    const ConfigRecipe recipe_;
    const EventLoop::Handler on_begin_;
    const Listener on_end_;
    bool allowed_ = false, wanted_ = false, busy_ = false;
    std::vector<Listener> waiting_;
    std::vector<std::pair<Supervisor::Edit, Listener>> adjustments_;
    std::vector<EventLoop::Handler> waiting_retunes_;
    std::size_t retunes_under_way_ = 0;
};

}  // namespace spectrad
