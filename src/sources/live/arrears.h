#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>

#include "core/clock.h"

namespace spectrad {

/// Estimates how many samples a radio has taken but not yet delivered: those by which its stream is
/// further behind the clock than it has lately been at best. A link or a driver's thread that is
/// held up just at a retune shows no backlog until too late, but it does show here. A stream that
/// falls behind steadily is losing samples, which will never come.
class Arrears {
public:
    explicit Arrears(double rate_hz = 1) : rate_hz_{rate_hz} {}

    void note(std::uint64_t samples, SteadyClock::time_point now) noexcept {
        if (!last_) span_start_ = now;
        behind_ = behind_at(now) - static_cast<double>(samples);
        last_ = now;
        // The best is forgotten, or a crystal's drift and unreported loss would add up for ever.
        if (now - span_start_ > std::chrono::seconds{2}) {
            if (earlier_.behind < INFINITY && best_.time > earlier_.time)
                loss_per_s_ = std::max(0.0, best_.behind - earlier_.behind) /
                              std::max(1.0, seconds_in(best_.time - earlier_.time));
            earlier_ = std::exchange(best_, {});
            span_start_ = now;
        }
        if (behind_ < best_.behind) best_ = {behind_, now};
    }

    /// What was owed at the last delivery will never come.
    void write_off() noexcept {
        if (!last_) return;
        best_ = earlier_ = {behind_, *last_};
        loss_per_s_ = 0;
    }

    double samples(SteadyClock::time_point now) const noexcept {
        if (!last_) return 0;
        const auto expected = [&](const Moment& since) {
            return since.behind + loss_per_s_ * seconds_in(*last_ - since.time);
        };
        return behind_at(now) - std::min({behind_, expected(best_), expected(earlier_)});
    }

private:
    struct Moment {
        double behind = INFINITY;
        SteadyClock::time_point time;
    };

    double behind_at(SteadyClock::time_point now) const noexcept {
        return last_ ? behind_ + rate_hz_ * seconds_in(now - *last_) : 0;
    }

    double rate_hz_;
    double behind_ = 0, loss_per_s_ = 0;
    Moment best_, earlier_;  ///< Of this span, and of the one before.
    std::optional<SteadyClock::time_point> last_;
    SteadyClock::time_point span_start_;
};

}  // namespace spectrad
