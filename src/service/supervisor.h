#pragma once

#include "service/runner.h"

namespace spectrad {

/// What a reload did, by the names of pipelines.
struct Changes {
    std::vector<std::string> kept, restarted, started, stopped;
};

/// Keeps the running pipelines and their endpoints in step with the config.
class Supervisor {
public:
    using ConfigPointer = std::shared_ptr<const config::Config>;
    using Runners = std::vector<std::shared_ptr<Runner>>;

    struct Hooks {
        /// Moves the daemon's own listeners to where that config has them, or throws.
        std::function<void(const config::Config&)> listen;
        /// From any thread: a pipeline has ended.
        std::function<void()> ended;
    };

    explicit Supervisor(Hooks hooks) : hooks_{std::move(hooks)} {}

    // One thread at a time calls these three, which may wait for long.

    /// Opens all that the first config needs, but starts no thread of a pipeline. Throws.
    void set_up(const ConfigPointer& config);
    void start();
    /// Throws if the config cannot be applied, and the one before then holds.
    Changes reload(const ConfigPointer& config);

    // Any thread.

    /// In the config's order. Never waits.
    Runners runners() const;
    /// Asks every pipeline to stop, and lets no other start. Never waits.
    void stop();
    /// See ZmqPublisher::close().
    void close_outputs() { publisher_.close(); }

private:
    struct Draft;

    Draft draft_for(const ConfigPointer& config) const;
    void make_engines(Draft& draft) const;
    Runners commit(Draft& draft);
    void retire(const Runners& runners);
    std::shared_ptr<Runner> make_runner(Draft& draft, std::size_t index);
    void require_sources(const Draft& draft, const Runners& runners) const;
    void go_back();

    const Hooks hooks_;
    ZmqPublisher publisher_;
    std::stop_source stop_;
    ConfigPointer config_;
    std::vector<EndpointNeed> needs_;

    mutable std::mutex mutex_;
    Runners runners_;
};

}  // namespace spectrad
