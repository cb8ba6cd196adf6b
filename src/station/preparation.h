#pragma once

#include <functional>

#include "station/runner.h"

namespace spectrad {

/// A pipeline whose source has been looked at, but not opened.
struct PreparedPipeline {
    const config::PipelineConfig* config;
    std::unique_ptr<Source> source;  ///< None for a pipeline that runs already.
    Plan plan;
    RunOutline outline;
    std::uint64_t memory_bytes;
    std::vector<std::string> warnings;
};

/// The run of a pipeline that will go on, or else null.
using Running = std::function<const Runner*(const config::PipelineConfig&)>;

/// Makes every check that needs no hardware and no socket. Throws InputError. The source of a
/// running pipeline is left alone: its file may be gone by now, and a pipe has one reader.
std::vector<PreparedPipeline> prepare(const config::Config& config, const Running& running = {});

/// Likewise for one pipeline, but not for memory. Its radio will start with `retuned` applied.
PreparedPipeline prepare_one(const config::PipelineConfig& config, const CpuSettings& cpu,
                             const Retune& retuned = {});

/// Of all their outputs.
Uses uses_of(const std::vector<PreparedPipeline>& pipelines);

}  // namespace spectrad
