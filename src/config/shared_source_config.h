#pragma once

#include "config/config.h"
#include "core/settings/section.h"

namespace spectrad::config {

/// Whether that item of `pipelines` takes the samples of another.
bool shares_source(const Value& item);

/// Fills in all that such a pipeline takes from the one that it names. `items` are all of
/// `pipelines`, and `owners` those that have a source of their own.
void read_shared_source(const Section& section, std::span<const Value> items,
                        std::span<const PipelineConfig> owners, PipelineConfig& pipeline);

/// Gives `pipeline` the source of `owner`, and all that goes with it.
void share_source(const PipelineConfig& owner, PipelineConfig& pipeline);

}  // namespace spectrad::config
