#pragma once

#include <functional>
#include <stop_token>

#include "analysis/capture.h"
#include "analysis/compute_stage.h"
#include "engine/compute_settings.h"
#include "receiver/retune_mailbox.h"

namespace spectrad {

class Stage;

using EngineMaker = std::function<std::unique_ptr<Engine>(const Job&, const std::stop_token&)>;

/// What a retune has brought about.
struct RetuneOutcome : Tuned {
    std::optional<Gain> real_gain;  ///< This and `tuning` are as in the spectra that follow.
    std::uint64_t tuning = 0;
};

/// One source, through one engine, to its outputs.
class Pipeline {
public:
    enum class Ending {
        finished,   ///< The source ended, or it was stopped.
        bad_input,  ///< It failed, through the user's settings or file.
        failed,
        no_engine,  ///< It never started.
    };

    Pipeline(PipelineSettings settings, std::unique_ptr<Source> source, EngineMaker make_engine,
             std::vector<std::unique_ptr<Output>> outputs);
    ~Pipeline();

    /// Runs to the end, with the calling thread as the capture thread. A driver can hold that
    /// thread for ever, so a caller that must stay responsive gives it one that can be abandoned.
    Ending run() noexcept;

    /// Any thread. run() closes the open spectrum, and returns.
    void stop() noexcept;
    /// Any thread. run() returns once the sweep under way is whole, or the first if none has been.
    /// That does not end a wait for the radio.
    void stop_after_sweep() noexcept { capture_.end_after_sweep(); }
    /// Any thread, when run() has not returned soon after stop(): says `finished` in its place.
    void abandon() { reporter_.conclude_abandoned(); }
    /// Any thread, once it has ended or been abandoned: says `failed` from now on.
    void fail_afterwards(const std::string& reason) { reporter_.fail_afterwards(reason); }
    /// Any thread: see Reporter::tick().
    void tick() { reporter_.tick(); }
    /// Any thread; never waits.
    Snapshot snapshot();
    /// Any thread but the capture thread, for which it waits some seconds at most. Frequencies are
    /// the antenna's. Throws InputError for what the source cannot do.
    RetuneOutcome retune(Retune change);
    /// Any thread. How the source now differs from the config, in the radio's own frequencies.
    Retune retuned() const;
    /// Adds to that. It is public for a source that was made with an earlier run's retunes.
    void note_retune(const Retune& change);

    const std::string& name() const noexcept { return settings_.name; }

private:
    void check_calibration(const Retune& change) const;
    GainKey calibrated_gain(const Retune& change) const;
    void start_stage();
    void end_stage();
    void stream();
    bool open_source();
    Capture::Step adapt_to_source(bool just_opened);
    void close_source(const std::string& problem);
    void back_off();

    const PipelineSettings settings_;
    const EngineMaker make_engine_;
    Reporter reporter_;
    const std::unique_ptr<Source> source_;
    const SystemClocks clocks_{};
    Capture capture_;
    RunProgress progress_;
    std::unique_ptr<Stage> stage_;
    std::stop_source stop_;
    RetuneMailbox<RetuneOutcome> retunes_;
    mutable std::mutex retuned_mutex_;
    Retune retuned_;

    std::chrono::milliseconds retry_pause_{};
    bool outage_logged_ = false;
    log::RateLimit outage_warning_;
};

/// A random id for a pipeline's run.
std::string new_run_id();

}  // namespace spectrad
