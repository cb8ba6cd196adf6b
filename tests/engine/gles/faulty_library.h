#pragma once

#include <atomic>
#include <set>
#include <string>

#include "engine/gles/driver.h"

namespace spectrad::test {

/// What the calls of faulty() do. A call that fails has no effect, returns zero and leaves an
/// error.
struct GlesFaults {
    std::atomic<std::uint64_t> calls = 0;
    std::atomic<std::uint64_t> failing_call = 0;  ///< Counted from 1.
    std::atomic<bool> from_then_on = false;
    std::atomic<bool> fences_stall = false;  ///< A wait lasts for as long as this is set.
    std::set<std::string> failed;            ///< The names of the calls that have.
};

GlesFaults& gles_faults();

/// That display, behind calls that obey gles_faults(). There is one at a time.
gles::Display faulty(gles::Display display);

}  // namespace spectrad::test
