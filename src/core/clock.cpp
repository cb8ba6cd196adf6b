#include "core/clock.h"

#include <algorithm>
#include <cmath>

namespace spectrad {

std::int64_t utc_now_ns() noexcept {
    return std::chrono::nanoseconds{std::chrono::system_clock::now().time_since_epoch()}.count();
}

std::int64_t duration_ns(std::uint64_t samples, double rate_hz) noexcept {
    // A century: a slow file that loops at full speed must not overflow the sum with its start.
    constexpr double longest_s = 3.2e9;
    // Whole seconds are taken out first, since a double holds only 104 days of nanoseconds.
    const auto count = static_cast<double>(samples);
    const double whole_s = std::floor(count / rate_hz);
    if (whole_s >= longest_s) return static_cast<std::int64_t>(longest_s) * 1'000'000'000;
    const double rest_s = std::fma(-whole_s, rate_hz, count) / rate_hz;
    return static_cast<std::int64_t>(whole_s) * 1'000'000'000 + std::llround(rest_s * 1e9);
}

}  // namespace spectrad
