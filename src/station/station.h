#pragma once

#include "analysis/analysis.h"
#include "engine/compute_settings.h"
#include "receiver/splitter.h"

namespace spectrad {

/// One receiver and its analyses. Every command that computes spectra does so through one.
/// One thread at a time, but for stop().
class Station {
public:
    /// `owner` is the pipeline that names the source, and `retuned` what that was made with.
    Station(const PipelineSettings& owner, std::unique_ptr<Source> source,
            const Retune& retuned = {});

    Receiver& receiver() { return *receiver_; }

    /// Whether a new analysis would get no sample.
    bool has_ended() const { return splitter_->has_ended(); }

    /// A source that is not yet open waits until this has been started or destroyed.
    std::shared_ptr<Analysis> make(PipelineSettings settings, EngineMaker make_engine, Sinks sinks);
    /// Gives it a thread, on which `on_end` is called once it has ended.
    static void start(std::shared_ptr<Analysis> analysis, std::function<void()> on_end);

    /// Makes one for run().
    std::shared_ptr<Analysis> add(PipelineSettings settings, EngineMaker make_engine, Sinks sinks);
    /// For a command, in place of start(): calls `watch` every `period` until all have ended, and
    /// returns the exit status. One that a driver still holds 2 s after stop() is abandoned, and
    /// the process must then end without destroying what it uses.
    int run(
        const std::function<void()>& watch = [] {},
        std::chrono::milliseconds period = std::chrono::milliseconds{100});
    void stop() noexcept;

private:
    const std::shared_ptr<Receiver> receiver_;
    const std::shared_ptr<Splitter> splitter_ = std::make_shared<Splitter>(receiver_);
    std::vector<std::shared_ptr<Analysis>> added_;
    std::stop_source stop_;
};

/// The engine that the settings ask for.
EngineMaker engine_maker(ComputeSettings settings);

int exit_status_for(Analysis::Ending ending);

}  // namespace spectrad
