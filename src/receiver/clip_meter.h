#pragma once

#include <memory>

#include "receiver/counters.h"
#include "sources/source.h"

namespace spectrad {

/// Looks at about one sample in 100, and counts those with I or Q within 1% of the level at
/// which they were clipped. Also notes that the source is alive, since a later filter may hold its
/// samples back for a while. `fills_slots` is whether its reads go straight into an engine's slots.
std::unique_ptr<Source> metered(std::unique_ptr<Source> source, Counters& counters,
                                bool fills_slots);

}  // namespace spectrad
