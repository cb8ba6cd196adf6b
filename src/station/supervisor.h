#pragma once

#include "sinks/destinations.h"
#include "station/runner.h"

namespace spectrad {

/// What a reload did, by the names of pipelines.
struct Changes {
    std::vector<std::string> kept, restarted, started, stopped;
};

/// A reload was refused, and not all that ran before it could be brought back.
class RollbackError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Keeps the running pipelines and their destinations in step with the config.
class Supervisor {
public:
    using ConfigPointer = std::shared_ptr<const config::Config>;
    using Runners = std::vector<std::shared_ptr<const Runner>>;
    using Edit = std::function<void(config::Config&)>;

    struct Hooks {
        /// Moves the daemon's own listeners to where that config has them, or throws.
        std::function<void(const config::Config&)> listen;
        /// From any thread: a pipeline has ended.
        std::function<void()> ended;
        /// From the thread that makes a run: its sink for the page. May be empty, or give null.
        std::function<std::unique_ptr<Sink>(const Identity&, const PipelineSettings&)> tap;
    };

    explicit Supervisor(Hooks hooks) : hooks_{std::move(hooks)} {}

    // One thread at a time calls these five, which may wait for long.

    /// Opens all that the first config needs, but starts no thread of a pipeline. Throws.
    void set_up(const ConfigPointer& config);
    void start();
    /// Throws if the config cannot be applied, and the one before then holds, but for what a
    /// RollbackError names.
    Changes reload(const ConfigPointer& config);
    /// Likewise for the config that runs, once `edit` has changed its pipelines. Those that start
    /// again keep their tuning.
    Changes adjust(const Edit& edit);
    /// After a reload that was refused: turns away the clients whose key files are gone. Throws.
    void withdraw_keys();

    // Any thread.

    /// In the config's order. Never waits.
    Runners runners() const;
    /// Whether a hung driver still holds the source of an earlier run of that pipeline. Never
    /// waits.
    bool is_held_by_earlier_run(const std::string& pipeline) const;
    /// Asks every pipeline to stop, and lets no other start. Never waits.
    void stop();
    /// See Destinations::close().
    void close_outputs() { destinations_.close(); }
    /// See Destinations::records_lost().
    std::uint64_t records_lost(bool at_exit) const { return destinations_.records_lost(at_exit); }

private:
    struct Entry;
    struct Draft;
    /// By the names of the pipelines that have the sources.
    using Stations = std::map<std::string, std::shared_ptr<Station>>;

    /// What takes the place of one of `tuned` starts with its tuning.
    Draft draft_for(const ConfigPointer& config, const Runners& tuned) const;
    Changes apply(Draft draft, bool with_listeners);
    void make_engines(Draft& draft) const;
    Runners make_runners(Draft& draft);
    Runners commit(Draft& draft);
    void retire(const Runners& runners);
    std::shared_ptr<const Runner> make_runner(const ConfigPointer& whole, Entry& entry,
                                              const std::shared_ptr<Station>& station);
    void start(const Runners& newcomers);
    void require_sources(const Draft& draft, const Runners& runners) const;
    std::vector<std::string> go_back(const Runners& before, const Runners& unwell);
    std::shared_ptr<const Runner> bring_back(const config::PipelineConfig& config,
                                             const Runner& stopped, Stations& stations);

    const Hooks hooks_;
    Destinations destinations_;
    std::stop_source stop_;
    ConfigPointer config_;
    ConfigPointer as_read_;  ///< The same, without what adjust() has changed.
    Uses uses_;

    mutable std::mutex mutex_;
    Runners runners_;
    Runners abandoned_;
};

}  // namespace spectrad
