#pragma once

#include <memory>

#include "receiver/source_counters.h"
#include "sources/source.h"

namespace spectrad {

/// The share of clipped samples from which the user is told of them.
inline constexpr double notable_clipping = 1e-3;

/// Looks at about one sample in 100, and counts those with I or Q within 1% of the level at
/// which they were clipped. Also notes that the source is alive, since a later filter may hold its
/// samples back for a while. `fills_slots` is whether its reads go straight into an engine's slots.
std::unique_ptr<Source> metered(std::unique_ptr<Source> source, SourceCounters& counters,
                                bool fills_slots);

}  // namespace spectrad
