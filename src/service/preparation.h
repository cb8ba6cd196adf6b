#pragma once

#include "config/config.h"
#include "pipeline/plan.h"

namespace spectrad {

/// A pipeline whose source has been looked at, but not opened.
struct PreparedPipeline {
    const config::PipelineConfig* config;
    std::unique_ptr<Source> source;
    Plan plan;
    std::uint64_t memory_bytes;
    std::vector<std::string> warnings;
};

/// Makes every check that needs no hardware and no socket. Throws InputError.
std::vector<PreparedPipeline> prepare(const config::Config& config);

/// The longest spectrum that any of the pipelines sends to that output's endpoint.
std::uint32_t most_bins_on(const ZmqOutputSettings& output,
                           const std::vector<PreparedPipeline>& pipelines);

}  // namespace spectrad
