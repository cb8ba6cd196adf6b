#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>

#include "core/clock.h"

namespace spectrad {

/// Notices when samples keep arriving at another rate than the one asked for.
class RateCheck {
public:
    RateCheck(double rate_hz, std::uint64_t burst_samples)
        : rate_hz_{rate_hz}, burst_{static_cast<double>(burst_samples)} {}

    /// Counts samples that have just arrived. Gives the measured rate when it is wrong.
    std::optional<double> add(std::uint64_t samples, SteadyClock::time_point now) noexcept {
        if (!started_) {
            started_ = true;
            start_ = now;
            return std::nullopt;
        }
        samples_ += static_cast<double>(samples);
        const double seconds = seconds_in(now - start_);
        const double expected = seconds * rate_hz_;
        if (seconds < 2 || expected < 12 * burst_) return std::nullopt;

        const double arrived = std::exchange(samples_, 0);
        start_ = now;
        const bool wrong = std::abs(arrived - expected) > 0.02 * expected + burst_;
        const int verdict = !wrong ? 0 : arrived > expected ? 1 : -1;
        // A hold-up makes one span slow and the next fast. A wrong rate errs one way twice.
        if (std::exchange(last_verdict_, verdict) != verdict || !wrong) return std::nullopt;
        return arrived / seconds;
    }

private:
    double rate_hz_;
    double burst_;
    bool started_ = false;
    SteadyClock::time_point start_;
    double samples_ = 0;
    int last_verdict_ = 0;
};

}  // namespace spectrad
