#pragma once

#include "sinks/mqtt/retained.h"
#include "sinks/mqtt/snapshot.h"
#include "sinks/mqtt/topics.h"

// A pipeline is one device of Home Assistant's, with an entity for each figure.

namespace spectrad::mqtt {

/// Sets the discovery messages, which stay the same throughout a run.
void announce_entities(const Topics& topics, const Feed& feed, const Status& status,
                       Retained& retained);

/// Sets the small topics that those entities read. Were they to read the status, each of a raster's
/// thousands would parse all of it.
void set_entity_states(const Topics& topics, const Status& status, Retained& retained);

/// Matches all the discovery messages that this pipeline could ever have had.
std::string discovery_filter(const Topics& topics, const Feed& feed);

}  // namespace spectrad::mqtt
