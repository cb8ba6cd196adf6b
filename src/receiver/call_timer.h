#pragma once

#include <memory>

#include "receiver/source_counters.h"
#include "sources/source.h"

namespace spectrad {

/// Keeps `in_source_since_ns` for a live source. Any other may wait as long as it likes.
std::unique_ptr<Source> timed(std::unique_ptr<Source> source, SourceCounters& counters);

/// How long a call into a live source may take before its driver counts as hung.
/// Throws InputError if SPECTRAD_DRIVER_TIMEOUT is set to something else than a duration.
std::int64_t driver_timeout_ns();

}  // namespace spectrad
