#pragma once

#include <functional>

#include "analysis/plan.h"
#include "config/config.h"

namespace spectrad {

/// A pipeline whose source has been looked at, but not opened.
struct PreparedPipeline {
    const config::PipelineConfig* config;
    std::unique_ptr<Source> source;  ///< None for a pipeline that runs already.
    Plan plan;
    std::uint64_t memory_bytes;
    std::vector<std::string> warnings;
};

/// The plan of a pipeline that runs already and will go on, or else null.
using RunningPlan = std::function<const Plan*(const config::PipelineConfig&)>;

/// Makes every check that needs no hardware and no socket. Throws InputError. The source of a
/// running pipeline is left alone: its file may be gone by now, and a pipe has one reader.
std::vector<PreparedPipeline> prepare(const config::Config& config,
                                      const RunningPlan& running = {});

/// Likewise for one pipeline, but not for memory. Its radio will start with `retuned` applied.
PreparedPipeline prepare_one(const config::PipelineConfig& config, const CpuSettings& cpu,
                             const Retune& retuned = {});

/// Whether the pipeline keeps the pace of that output's subscribers without being told to.
bool sets_pace(const ZmqOutputSettings& output, const Plan& plan);

/// What all the pipelines together need of that output's endpoint.
EndpointNeed need_of(const ZmqOutputSettings& output,
                     const std::vector<PreparedPipeline>& pipelines);

/// The longest spectrum that any of the pipelines sends to that output's endpoint.
std::uint32_t most_bins_on(const ZmqOutputSettings& output,
                           const std::vector<PreparedPipeline>& pipelines);

}  // namespace spectrad
