#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include "core/clock.h"

namespace spectrad {

/// Estimates how many samples a radio has taken but not yet delivered: those by which its stream is
/// further behind the clock than it has lately been at best. A link or a driver's thread that is
/// held up just at a retune shows no backlog until too late, but it does show here.
class Arrears {
public:
    explicit Arrears(double rate_hz = 1) : rate_hz_{rate_hz} {}

    void note(std::uint64_t samples, SteadyClock::time_point now) noexcept {
        if (!last_) span_start_ = now;
        behind_ = behind_at(now) - static_cast<double>(samples);
        last_ = now;
        // The best is forgotten, or a crystal's drift and unreported loss would add up for ever.
        if (now - span_start_ > std::chrono::seconds{2}) {
            earlier_least_ = least_;
            least_ = behind_;
            span_start_ = now;
        }
        least_ = std::min(least_, behind_);
    }

    double samples(SteadyClock::time_point now) const noexcept {
        return last_ ? behind_at(now) - std::min(least_, earlier_least_) : 0;
    }

private:
    double behind_at(SteadyClock::time_point now) const noexcept {
        return last_ ? behind_ + rate_hz_ * seconds_in(now - *last_) : 0;
    }

    double rate_hz_;
    double behind_ = 0, least_ = INFINITY, earlier_least_ = INFINITY;
    std::optional<SteadyClock::time_point> last_;
    SteadyClock::time_point span_start_;
};

}  // namespace spectrad
