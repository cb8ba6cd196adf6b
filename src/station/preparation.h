#pragma once

#include <map>
#include <span>

#include "station/runner.h"

namespace spectrad {

/// What is known of a source, whether or not it has been opened.
struct SourceFacts {
    std::string name;
    Pace pace;
    StreamInfo stream;
    Retune retuned;
};
SourceFacts facts_of(Station& running);

/// A pipeline whose source has been looked at, but not opened.
struct PreparedPipeline {
    const config::PipelineConfig* config;
    /// None for a pipeline that takes another's samples, or whose source runs already.
    std::unique_ptr<Source> source;
    SourceFacts facts;
    Plan plan;
    RunOutline outline;
    std::uint64_t memory_bytes;
    std::vector<std::string> warnings;
};

/// The runs that will go on, by the names of their pipelines.
using Running = std::map<std::string, std::shared_ptr<const Runner>>;

/// How sources are to start, by the names of their pipelines.
using Retunes = std::map<std::string, Retune>;

/// Makes every check that needs no hardware and no socket. Throws InputError. The source of a
/// running pipeline is left alone: its file may be gone by now, and a pipe has one reader.
/// `present` are all the runs that there are now, also those that will stop.
std::vector<PreparedPipeline> prepare(const config::Config& config, const Running& running = {},
                                      std::span<const std::shared_ptr<const Runner>> present = {},
                                      const Retunes& retunes = {});

/// Likewise for one pipeline, but not for memory. Its radio will start with `retuned` applied.
PreparedPipeline prepare_one(const config::PipelineConfig& config, const CpuSettings& cpu,
                             const Retune& retuned = {});

/// Likewise on a source that somebody else has made.
PreparedPipeline prepare_on(const SourceFacts& source, const config::PipelineConfig& config,
                            const CpuSettings& cpu);

/// Of all their outputs.
Uses uses_of(const PreparedPipeline& pipeline);
Uses uses_of(const std::vector<PreparedPipeline>& pipelines);

}  // namespace spectrad
