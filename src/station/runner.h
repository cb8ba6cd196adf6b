#pragma once

#include "analysis/pipeline.h"
#include "analysis/plan.h"
#include "config/config.h"

namespace spectrad {

/// One run of a pipeline, on a capture thread of its own. Any thread may call anything.
class Runner : public std::enable_shared_from_this<Runner> {
public:
    /// `config` is one of the pipelines of `whole`.
    Runner(std::shared_ptr<const config::Config> whole, const config::PipelineConfig& config,
           Identity identity, Plan plan, std::unique_ptr<Pipeline> pipeline);

    /// `on_end` is called on the capture thread, once ending() has its value.
    void start(std::function<void()> on_end);
    std::optional<Pipeline::Ending> ending() const;
    /// False if it is still running at the deadline.
    bool await_end(SteadyClock::time_point deadline) const;
    /// For one that was stopped, and should now run but cannot.
    void fail_afterwards(const std::string& reason);

    /// Whether it runs just what `config`, a pipeline of `whole`, asks for.
    bool serves(const config::Config& whole, const config::PipelineConfig& config) const;

    const config::PipelineConfig& config() const { return config_; }
    const Identity& identity() const { return identity_; }
    /// As foreseen before the source was opened.
    const Plan& plan() const { return plan_; }
    Pipeline& pipeline() { return *pipeline_; }

private:
    const std::shared_ptr<const config::Config> whole_;
    const config::PipelineConfig& config_;
    const Identity identity_;
    const Plan plan_;
    const std::unique_ptr<Pipeline> pipeline_;

    mutable std::mutex mutex_;
    mutable std::condition_variable ended_;
    std::optional<Pipeline::Ending> ending_;
};

}  // namespace spectrad
