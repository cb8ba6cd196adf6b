#pragma once

#include <atomic>
#include <memory>

#include "sources/source.h"

namespace spectrad {

/// What the meter in front of a source counts. Any thread reads them.
struct SourceCounters {
    std::atomic<std::uint64_t> clip_checked, clipped;
    std::atomic<std::uint64_t> bytes_read_back;  ///< Of those that were read, since the last read.
    std::atomic<std::int64_t> last_heard_ns;  ///< When it last gave samples, on the steady clock.
};

/// The share of clipped samples from which the user is told of them.
inline constexpr double notable_clipping = 1e-3;

/// Looks at about one sample in 100, and counts those with I or Q within 1% of the level at
/// which they were clipped. Also notes that the source is alive.
std::unique_ptr<Source> metered(std::unique_ptr<Source> source, SourceCounters& counters);

}  // namespace spectrad
