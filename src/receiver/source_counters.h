#pragma once

#include <atomic>
#include <cstdint>

namespace spectrad {

/// What the filters in front of a source count. Any thread reads them.
struct SourceCounters {
    std::atomic<std::uint64_t> clip_checked, clipped;
    std::atomic<std::uint64_t> bytes_read_back;  ///< Of those that were read, since the last read.

    // On the steady clock.
    std::atomic<std::int64_t> last_heard_ns;       ///< When the source last gave samples.
    std::atomic<std::int64_t> in_source_since_ns;  ///< 0 between calls to a live source.
};

}  // namespace spectrad
