#pragma once

#include <cstdint>

namespace spectrad::test {

/// Calls of operator new so far, by all threads.
std::uint64_t allocations();

}  // namespace spectrad::test
