#pragma once

#include <mutex>

#include "analysis/counters.h"
#include "analysis/flow_watch.h"
#include "analysis/observation.h"
#include "engine/engine.h"
#include "receiver/receiver.h"
#include "sinks/sink.h"

namespace spectrad {

class Zoom;

/// A pipeline's voice: its state, its log lines, and its messages to the sinks.
/// Any thread may call anything, but only one at a time the calls that wait.
class Reporter {
public:
    Reporter(const PipelineSettings& settings, Sinks sinks, Receiver& receiver,
             const Zoom* zoom = nullptr);

    Counters& counters() noexcept { return counters_; }
    const std::string& name() const noexcept { return name_; }
    const Sinks& sinks() const noexcept { return sinks_; }
    /// A shared source's retunes before this run, which counts its own from 0.
    std::uint64_t earlier_tunings() const noexcept { return earlier_tunings_; }

    /// Nothing is published before this is first called, since a status names its engine.
    void engine_ready(const EngineStatus& engine);
    void engine_changed(const EngineChange& change, std::uint64_t first_unchecked_sequence);
    /// A GPU has just passed a check.
    void spectra_confirmed();
    bool wants_verdict() const;

    void source_changed();
    void clock_stepped(const ClockStep& step);
    void send(const Event& event);

    /// Call about twice a second: sends the status when it is due. Never waits.
    void tick();
    /// Never waits either.
    Status status();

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

    // These wait for the subscribers of a lossless sink.

    /// False if patience ran out first.
    bool await_subscribers();
    void publish(const SharedSpectra& spectra);
    void flush();
    /// On the capture thread, while another thread may be in those three.
    void publish(const SampleBlock& block);

private:
    /// A ratio of two counters, over the time since it was last updated.
    struct Ratio {
        std::uint64_t top = 0, bottom = 0;
        double value = 0;
        void update(std::uint64_t new_top, std::uint64_t new_bottom);
    };

    template <class Attempt>
    bool persist(Attempt attempt);
    bool stays_patient();
    bool relay_some();
    void wind_up_sinks();
    void set_waiting_for_subscriber(bool waiting);
    void update_ratios();
    SourceState source_state() const;
    State state(const SourceState& source) const;
    std::optional<std::string> hold_up(const SourceState& source) const;
    std::optional<std::string> data_problem(const SourceState& source) const;
    bool stalled(const SourceState& source) const;
    Status present_status() const;
    void send_status();

    const std::string name_;
    const Sinks sinks_;
    /// Sinks that were still waiting when patience ran out. Each further try would wait again.
    std::vector<bool> given_up_ = std::vector<bool>(sinks_.size());
    log::RateLimit held_up_warning_;
    SourceMonitor& source_;
    const Zoom* const zoom_;
    const bool live_, paced_;
    const std::uint64_t earlier_tunings_;
    Observation observation_;
    Counters counters_;
    std::atomic<std::int64_t> patience_ends_ns_ = INT64_MAX;
    /// When it was last seen to publish, or to have good reason not to.
    std::atomic<std::int64_t> last_sound_ns_ = 0;
    std::atomic<bool> waiting_for_subscriber_ = false;
    std::atomic<bool> concluded_ = false;
    std::atomic<bool> abandoned_ = false;
    std::mutex relay_mutex_;  ///< Keeps the sinks' own events in order, and before the last status.

    std::mutex mutex_;
    std::optional<EngineStatus> engine_;
    std::optional<State> final_state_;
    std::optional<std::string> failure_;
    FlowWatch flow_watch_;
    FlowWatch::Flow flow_ = FlowWatch::Flow::sound;
    Ratio load_, clipping_;
    bool started_ = false;
    std::optional<State> last_sent_;
    std::int64_t status_due_ns_ = 0;
    std::uint64_t spectra_at_tick_ = 0;
};

}  // namespace spectrad
