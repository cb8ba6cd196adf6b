#pragma once

#include <condition_variable>
#include <functional>

#include "analysis/compute_stage.h"
#include "analysis/intake.h"

namespace spectrad {

class Stage;

using EngineMaker = std::function<std::unique_ptr<Engine>(const Job&, const std::stop_token&)>;

/// One run of what users call a pipeline: from a receiver, through one engine, to its sinks.
class Analysis final : private SourceListener {
public:
    enum class Ending {
        finished,   ///< The source ended, or it was stopped.
        bad_input,  ///< It failed, through the user's settings or file.
        failed,
        no_engine,  ///< It never started.
    };

    /// `feed` brings it the samples of `receiver`.
    Analysis(PipelineSettings settings, std::shared_ptr<Receiver> receiver,
             std::unique_ptr<Feed> feed, EngineMaker make_engine, Sinks sinks);
    ~Analysis() override;

    /// Runs to the end, with the calling thread as the capture thread. A driver can hold that
    /// thread for ever, so a caller that must stay responsive gives it one that can be abandoned.
    Ending run() noexcept;

    // Any other thread.
    const std::string& name() const noexcept { return settings_.name; }
    const Sinks& sinks() const noexcept { return reporter_.sinks(); }
    /// run() closes the open spectrum, and returns.
    void stop() noexcept;
    /// run() returns once the sweep under way is whole, or the first if none has been. That does
    /// not end a wait for the radio.
    void stop_after_sweep() noexcept { intake_.end_after_sweep(); }
    /// None if run() has not returned by the deadline.
    std::optional<Ending> ending(SteadyClock::time_point deadline = {}) const;
    /// When run() has not returned soon after stop(): says `finished` in its place.
    void abandon() { reporter_.conclude_abandoned(); }
    /// For one that was stopped, and should now run but cannot: says `failed` from now on.
    void fail_afterwards(const std::string& reason);

    /// See Reporter::tick().
    void tick() { reporter_.tick(); }
    /// Never waits.
    Status status();

    /// Waits some seconds at most. Frequencies are the antenna's. Throws InputError for what the
    /// source cannot do. A frequency moves a zoom, and not its radio.
    RetuneOutcome retune(Retune change);

private:
    void source_changed() override { reporter_.source_changed(); }
    void clock_stepped(const ClockStep& step) override { reporter_.clock_stepped(step); }
    void vet(const Retune& change, const StreamInfo& now) const override;
    void retuned(const Tuned& tuned) override;

    std::unique_ptr<Feed> zoomed(std::unique_ptr<Feed> whole);
    std::unique_ptr<Feed> tapped_for(const Sinks& sinks, std::unique_ptr<Feed> feed);
    double center_hz(double radio_hz) const;
    void require_tunable(const Retune& of_radio, std::optional<double> zoom_hz);
    void start_stage();
    void end_stage();
    void stream();
    void adapt_to_source();

    const PipelineSettings settings_;
    const std::shared_ptr<Receiver> receiver_;
    const bool joins_ = receiver_->monitor().state().opens > 0;  ///< A source that runs already.
    Zoom* zoom_ = nullptr;  ///< Within `feed_`, if there is one.
    const std::unique_ptr<Feed> feed_;
    const EngineMaker make_engine_;
    Reporter reporter_;
    Intake intake_;
    RunProgress progress_;
    std::unique_ptr<Stage> stage_;
    std::stop_source stop_;

    mutable std::mutex ending_mutex_;
    mutable std::condition_variable ended_;
    std::optional<Ending> ending_;
};

}  // namespace spectrad
