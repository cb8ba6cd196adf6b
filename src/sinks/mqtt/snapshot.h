#pragma once

#include "sinks/mqtt/settings.h"

namespace spectrad::mqtt {

/// One run of a pipeline, as its broker knows it.
struct Feed : EventTally {
    FeedSettings settings;
    std::string unit;  ///< Of its spectra.
};

/// All that the broker should retain of a pipeline at one moment, so a later one can stand for it.
struct Snapshot {
    std::shared_ptr<Feed> feed;
    std::shared_ptr<const Status> status;  ///< Null once the pipeline has been removed.
    /// For the status's alarms, whose own states may be up to a second older.
    std::vector<std::optional<bool>> raised;
};

}  // namespace spectrad::mqtt
