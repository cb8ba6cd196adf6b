#pragma once

#include "config/config.h"
#include "station/station.h"

namespace spectrad {

/// One run of one of the daemon's pipelines. It never changes.
struct Runner {
    std::shared_ptr<const config::Config> whole;
    const config::PipelineConfig& config;  ///< One of those of `whole`.
    Identity identity;
    Plan plan;  ///< As foreseen before the source was opened, like the next.
    RunOutline outline;
    std::shared_ptr<Station> station;
    std::shared_ptr<Analysis> analysis;
};

}  // namespace spectrad
