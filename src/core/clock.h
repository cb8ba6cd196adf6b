#pragma once

#include <chrono>
#include <cstdint>

namespace spectrad {

using SteadyClock = std::chrono::steady_clock;

/// The system clock, in nanoseconds since 1970.
std::int64_t utc_now_ns() noexcept;

inline std::int64_t steady_now_ns() noexcept {
    return std::chrono::nanoseconds{SteadyClock::now().time_since_epoch()}.count();
}

/// How long `samples` last at `rate_hz`, to the nearest nanosecond.
std::int64_t duration_ns(std::uint64_t samples, double rate_hz) noexcept;

/// Stops at the year 2262, where the count of nanoseconds ends, rather than wrap.
inline std::int64_t later_by(std::int64_t time_ns, std::int64_t span_ns) noexcept {
    std::int64_t sum = 0;
    return __builtin_add_overflow(time_ns, span_ns, &sum) ? INT64_MAX : sum;
}

inline double seconds_in(SteadyClock::duration duration) noexcept {
    return std::chrono::duration<double>{duration}.count();
}

}  // namespace spectrad
