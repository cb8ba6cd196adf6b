#pragma once

#include <chrono>
#include <cstdint>

namespace spectrad {

using SteadyClock = std::chrono::steady_clock;

/// The system clock, in nanoseconds since 1970.
std::int64_t utc_now_ns() noexcept;

/// How long `samples` last at `rate_hz`, to the nearest nanosecond.
std::int64_t duration_ns(std::uint64_t samples, double rate_hz) noexcept;

inline double seconds_in(SteadyClock::duration duration) noexcept {
    return std::chrono::duration<double>{duration}.count();
}

}  // namespace spectrad
