#pragma once

#include <memory>
#include <mutex>

#include "analysis/flow_watch.h"
#include "analysis/pipeline_settings.h"
#include "analysis/snapshot.h"
#include "core/log.h"
#include "engine/engine.h"
#include "receiver/counters.h"
#include "sinks/sink.h"
#include "sources/retune.h"

namespace spectrad {

class SignalWatch;

/// A live source that is silent for this long has stalled.
inline constexpr std::int64_t stall_ns = 2'000'000'000;

/// A pipeline's voice: its state, its log lines, and its messages to the outputs.
/// Any thread may call anything, but only one at a time the calls that wait.
class Reporter {
public:
    Reporter(std::string pipeline, std::vector<std::unique_ptr<Output>> outputs, bool live,
             const PipelineSettings& settings = {});
    ~Reporter();

    Counters& counters() noexcept { return counters_; }
    const std::string& name() const noexcept { return name_; }

    /// Nothing is published before this is first called, since a status names its engine.
    void engine_ready(const EngineStatus& engine);
    void engine_changed(const EngineChange& change, std::uint64_t first_unchecked_sequence);
    /// A GPU has just passed a check.
    void spectra_confirmed();
    bool wants_verdict() const;

    void source_waiting(const std::string& reason);
    void source_running();
    void tuned(const Tuned& tuned);
    /// What holds for the samples to come.
    void stream_is(const std::optional<Gain>& gain, std::uint64_t tuning, bool live_pipe);
    /// What is wrong with the rate at which they come, if anything.
    void rate_is(std::optional<std::string> problem);
    void clock_stepped(std::int64_t step_ns, std::int64_t now_ns);

    /// Call about twice a second: sends the status when it is due, and notices a driver call that
    /// does not return. Never waits, not even for the log.
    void tick();
    /// Never waits either.
    Snapshot snapshot();

    /// Sends the open signals' events and the last status, unless that has been done. No spectrum
    /// is published after it. Waits for a lossless subscriber to take the events.
    /// `failure` is none for a source that ended or was stopped.
    void conclude(const std::optional<std::string>& failure);
    /// Likewise, while a driver holds a thread: samples that are still in a slot count as
    /// discarded. Never waits.
    void conclude_abandoned();

    /// Turns the last status into `failed`.
    void fail_afterwards(const std::string& reason);

    /// Ends all waiting for subscribers, a moment from now.
    void lose_patience() noexcept;

    // These wait for the subscribers of a lossless output.

    /// False if patience ran out first.
    bool await_subscribers();
    void publish(const Spectrum& spectrum);
    void flush();

private:
    /// A ratio of two counters, over the time since it was last updated.
    struct Ratio {
        std::uint64_t top = 0, bottom = 0;
        double value = 0;
        void update(std::uint64_t new_top, std::uint64_t new_bottom);
    };

    template <class Attempt>
    bool persist(Attempt attempt);
    void set_waiting_for_subscriber(bool waiting);
    void update_ratios();
    State state() const;
    std::optional<std::string> data_problem() const;
    bool stalled() const;
    bool driver_hung() const;
    Status status() const;
    void send_status();
    void send(const Event& event);

    const std::string name_;
    const std::vector<std::unique_ptr<Output>> outputs_;
    /// Outputs that were still waiting when patience ran out. Each further try would wait again.
    std::vector<bool> given_up_ = std::vector<bool>(outputs_.size());
    log::RateLimit held_up_warning_;
    const bool live_;
    const std::int64_t driver_timeout_ns_;
    const std::unique_ptr<SignalWatch> signals_;  ///< Null without `detect`.
    Counters counters_;
    std::atomic<std::int64_t> patience_ends_ns_ = INT64_MAX;
    /// When it was last seen to publish, or to have good reason not to.
    std::atomic<std::int64_t> last_sound_ns_ = 0;
    std::atomic<bool> waiting_for_subscriber_ = false;
    std::atomic<bool> waiting_for_source_ = false;
    std::atomic<bool> concluded_ = false;
    std::atomic<bool> abandoned_ = false;

    std::mutex mutex_;
    std::optional<EngineStatus> engine_;
    std::optional<State> final_state_;
    std::optional<std::string> reason_;
    std::optional<std::string> rate_problem_;
    FlowWatch flow_watch_;
    FlowWatch::Flow flow_ = FlowWatch::Flow::sound;
    std::optional<Gain> gain_;
    std::uint64_t tuning_ = 0;
    bool live_pipe_ = false;
    Ratio load_, clipping_;
    bool started_ = false, was_heard_ = false;
    std::optional<State> last_sent_;
    std::int64_t status_due_ns_ = 0;
    std::uint64_t spectra_at_tick_ = 0;
};

}  // namespace spectrad
