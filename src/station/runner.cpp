#include "station/runner.h"

#include <algorithm>

#include "core/background.h"
#include "station/preparation.h"

namespace spectrad {

Runner::Runner(std::shared_ptr<const config::Config> whole, const config::PipelineConfig& config,
               Identity identity, Plan plan, std::unique_ptr<Pipeline> pipeline)
    : whole_{std::move(whole)},
      config_{config},
      identity_{std::move(identity)},
      plan_{std::move(plan)},
      pipeline_{std::move(pipeline)} {}

void Runner::start(std::function<void()> on_end) {
    in_background("capture", [this, self = shared_from_this(), on_end = std::move(on_end)] {
        const auto ending = pipeline_->run();
        {
            const std::lock_guard lock{mutex_};
            if (!ending_) ending_ = ending;
        }
        ended_.notify_all();
        on_end();
    });
}

std::optional<Pipeline::Ending> Runner::ending() const {
    const std::lock_guard lock{mutex_};
    return ending_;
}

bool Runner::await_end(SteadyClock::time_point deadline) const {
    std::unique_lock lock{mutex_};
    return ended_.wait_until(lock, deadline, [this] { return ending_.has_value(); });
}

void Runner::fail_afterwards(const std::string& reason) {
    pipeline_->fail_afterwards(reason);
    const std::lock_guard lock{mutex_};
    ending_ = Pipeline::Ending::failed;
}

bool Runner::serves(const config::Config& whole, const config::PipelineConfig& config) const {
    // An endpoint's other settings can change under a running pipeline.
    const auto destination = [this](const config::OutputConfig& output) {
        const auto& settings = output.settings;
        return std::tuple{settings.endpoint(), settings.lossless, settings.raw_trace,
                          sets_pace(settings, plan_)};
    };
    return whole.node == whole_->node && whole.compute == whole_->compute &&
           config.settings == config_.settings && config.source == config_.source &&
           std::ranges::is_permutation(config.outputs, config_.outputs, {}, destination,
                                       destination) &&
           std::ranges::is_permutation(config.logs, config_.logs, {}, &config::LogConfig::settings,
                                       &config::LogConfig::settings);
}

}  // namespace spectrad
