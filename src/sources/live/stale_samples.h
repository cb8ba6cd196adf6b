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

/// Tells, after a retune, which of a radio's samples may have been taken before it.
///
/// First comes whatever is queued here, until a read finds nothing. More may be queued at the far
/// end of a link, which shows as samples coming faster than their rate. After the last sign of
/// either, the settling time must pass both in samples and on the clock.
class StaleSamples {
public:
    /// None are stale.
    StaleSamples() = default;
    /// The radio delivers `burst` samples at a time, and is `arrears` behind: see Arrears.
    StaleSamples(double rate_hz, std::uint64_t burst, double settle_s, SteadyClock::time_point now,
                 double arrears = 0)
        : rate_hz_{rate_hz},
          burst_{static_cast<double>(burst)},
          settle_s_{settle_s},
          still_stale_{arrears + settle_s * rate_hz - burst_},
          retuned_{now},
          counting_since_{now},
          phase_{Phase::draining} {}

    /// While this holds, reads must not wait, and report to queue_is_empty().
    bool draining() const noexcept { return phase_ == Phase::draining; }

    void queue_is_empty(SteadyClock::time_point now) noexcept {
        if (draining()) begin(Phase::settling, now);
    }

    /// Notes samples that have been read, and says whether to throw them away.
    bool take(std::uint64_t samples, SteadyClock::time_point now) noexcept {
        if (phase_ == Phase::fresh) return false;
        const double since_retune_s = seconds_in(now - retuned_);
        const double counting_s = seconds_in(now - counting_since_);
        const bool settled =
            counted_ >= settle_s_ * rate_hz_ && since_retune_s >= settle_s_ && still_stale_ <= 0;
        still_stale_ -= static_cast<double>(samples);
        counted_ += static_cast<double>(samples);
        // A radio that runs faster than it was asked to would seem to have a backlog for ever.
        const bool backlog =
            counted_ > rate_hz_ * counting_s + 1.25 * burst_ && since_retune_s < longest_backlog_s;
        if (backlog)
            begin(phase_, now);
        else if (draining() && counting_s > longest_drain_s)
            begin(Phase::settling, now);
        else if (!draining() && settled)
            phase_ = Phase::fresh;
        return phase_ != Phase::fresh;
    }

    /// What a retune costs on average: the settling time, in whole bursts, and what was queued.
    static double usual_cost_s(double rate_hz, std::uint64_t burst, double settle_s) noexcept {
        return settle_s + static_cast<double>(burst) / rate_hz;
    }

private:
    enum class Phase { draining, settling, fresh };
    static constexpr double longest_backlog_s = 30;
    /// For a queue that is never found empty.
    static constexpr double longest_drain_s = 0.5;

    void begin(Phase phase, SteadyClock::time_point now) noexcept {
        phase_ = phase;
        counting_since_ = now;
        counted_ = 0;
    }

    double rate_hz_ = 0, burst_ = 0, settle_s_ = 0, counted_ = 0;
    double still_stale_ = 0;  ///< At least, whatever the other signs say.
    SteadyClock::time_point retuned_, counting_since_;
    Phase phase_ = Phase::fresh;
};

}  // namespace spectrad
