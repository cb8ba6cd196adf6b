#include "receiver/stream_clock.h"

#include <algorithm>
#include <utility>

#include "core/clock.h"

namespace spectrad {
namespace {

/// A delay that falls by this much is a backlog on its way out.
constexpr std::int64_t least_fall_ns = 10'000'000;

}  // namespace

std::int64_t SystemClocks::steady_ns() const noexcept { return steady_now_ns(); }

std::optional<std::int64_t> SystemClocks::utc_offset_ns() const noexcept {
    const auto before = steady_now_ns(), utc = utc_now_ns(), after = steady_now_ns();
    constexpr std::int64_t preempted_ns = 500'000;
    if (after - before > preempted_ns) return std::nullopt;
    return utc - before;
}

const SystemClocks& system_clocks() {
    static const SystemClocks clocks{};
    return clocks;
}

std::int64_t TimeLine::time_ns_at(std::uint64_t other) const noexcept {
    const auto samples = static_cast<std::int64_t>(other) - position;
    return samples >= 0 ? later_by(time_ns, duration_ns(samples, rate_hz))
                        : time_ns - duration_ns(-samples, rate_hz);
}

void StreamClock::anchor(std::uint64_t position, std::int64_t time_ns, double rate_hz) noexcept {
    line_ = {static_cast<std::int64_t>(position), time_ns, rate_hz};
    watch_.reset();
    leap_.reset();
}

void StreamClock::keep_pace(std::uint64_t position, double rate_hz) noexcept {
    if (rate_hz != line_.rate_hz)
        line_ = {static_cast<std::int64_t>(position), time_ns(position), rate_hz};
}

bool StreamClock::follow(std::uint64_t position, std::int64_t arrival_ns) noexcept {
    constexpr std::int64_t least_leap_ns = 200'000'000;
    const auto delay_ns = arrival_ns - time_ns(position);
    if (delay_ns < 0) {
        last_delay_ns_ = 0;
        anchor(position, arrival_ns, line_.rate_hz);
        return false;
    }
    const bool leapt = delay_ns - std::exchange(last_delay_ns_, delay_ns) > least_leap_ns;
    watch(position, arrival_ns, delay_ns);
    if (leapt) leap_ = {delay_ns, delay_ns, 0};
    if (leap_) {
        leap_->least_delay_ns = std::min(leap_->least_delay_ns, delay_ns);
        ++leap_->arrivals;
    }
    return leapt;
}

void StreamClock::judge_leap() noexcept {
    const auto leap = std::exchange(leap_, std::nullopt);
    if (leap && leap->arrivals >= 3 && leap->first_delay_ns - leap->least_delay_ns < least_fall_ns)
        anchor(line_.position, line_.time_ns + leap->least_delay_ns, line_.rate_hz);
}

void StreamClock::watch(std::uint64_t position, std::int64_t arrival_ns,
                        std::int64_t delay_ns) noexcept {
    constexpr std::int64_t watch_ns = 500'000'000, jitter_ns = 2'000'000;
    if (!watch_) watch_ = {arrival_ns, delay_ns};
    watch_->least_delay_ns = std::min(watch_->least_delay_ns, delay_ns);
    if (arrival_ns - watch_->start_ns < watch_ns) return;
    const auto least_ns = watch_->least_delay_ns;
    // More than drift can explain is believed only once it has stopped falling.
    constexpr std::int64_t most_drift_ns = 30'000'000;
    if (least_ns > most_drift_ns && least_ns < watch_->earlier_least_ns - least_fall_ns) {
        watch_ = {arrival_ns, delay_ns, least_ns};
        return;
    }
    // A small delay is mostly the scheduler's, so only part of it is believed.
    anchor(position, time_ns(position) + (least_ns > jitter_ns ? least_ns : least_ns / 4),
           line_.rate_hz);
}

std::uint64_t StreamClock::samples_behind(std::uint64_t position,
                                          std::int64_t now_ns) const noexcept {
    const auto late_ns = std::max<std::int64_t>(now_ns - time_ns(position), 0);
    return static_cast<std::uint64_t>(static_cast<double>(late_ns) * 1e-9 * line_.rate_hz);
}

}  // namespace spectrad
