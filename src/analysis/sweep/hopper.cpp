#include "analysis/sweep/hopper.h"

#include <cmath>

#include "core/units.h"

namespace spectrad {
namespace {

/// A sweep that is no later than this share of its interval keeps to the schedule.
constexpr double tolerated_delay = 0.1;

/// Gives the radio's frequency. One whose reach ends at a narrow range cannot get clear of it, and
/// is tuned to its other side.
double tune_to(Receiver& receiver, const Hop& hop, const Plan& plan) {
    const double reached_hz = receiver.hop_to(std::round(hop.center_hz));
    if (hop.to_other_side == 0) return reached_hz;
    const auto& axis = plan.sweep->axes[hop.range];
    const double across_hz = hop.to_other_side * axis.step_hz * (plan.sweep->inverted ? -1 : 1);
    const double clearance_hz = (std::abs(across_hz) - (axis.bins - 1) * axis.step_hz) / 2;
    if (hop.center_hz - reached_hz < clearance_hz / 2) return reached_hz;
    return receiver.hop_to(std::round(hop.center_hz + across_hz));
}

}  // namespace

Hopper::Hopper(const Plan& plan, std::string pipeline, double settle_s)
    : plan_{plan},
      pipeline_{std::move(pipeline)},
      overhead_s_{plan.sweep->hops.size() > 1 ? settle_s : 0},
      frames_{plan.frames_per_hop(overhead_s_)} {}

void Hopper::restart() noexcept {
    hop_ = 0;
    needs_tuning_ = true;
    start_.reset();
    due_ = 0;
}

std::optional<std::string> Hopper::tune(Receiver& receiver) {
    auto problem = try_tuning(receiver);
    needs_tuning_ = problem.has_value();
    if (!problem || any_whole_) return problem;
    // Drivers say the same of a failed transfer as of a hole in the tuner's range.
    failures_ = std::exchange(failed_hop_, hop_) == hop_ ? failures_ + 1 : 1;
    if (failures_ >= 3) throw InputError{*problem + "; leave it out of the sweep's 'ranges'"};
    return problem;
}

std::optional<std::string> Hopper::try_tuning(Receiver& receiver) {
    const auto& hop = plan_.sweep->hops[hop_];
    const auto spelled = [&](double radio_hz) {
        return format_si(plan_.conditioning.antenna_hz(radio_hz), "Hz");
    };
    std::string cause;
    try {
        const double reached_hz = tune_to(receiver, hop, plan_);
        if (plan_.sweep->mistuning(hop, reached_hz)) return std::nullopt;
        cause = "it went to " + spelled(reached_hz);
    } catch (const InputError&) {
        throw;
    } catch (const std::runtime_error& error) {
        cause = error.what();
    }
    return fmt::format("{} does not tune to {}: {}", receiver.source_name(), spelled(hop.center_hz),
                       cause);
}

std::uint64_t Hopper::pause(std::uint64_t position) const noexcept {
    return start_ || position >= due_ ? 0 : due_ - position;
}

void Hopper::capturing(std::uint64_t position) noexcept {
    if (!start_) start_ = position;
}

void Hopper::advance(std::uint64_t position) {
    const auto hops = plan_.sweep->hops.size();
    needs_tuning_ = hops > 1;
    if (++hop_ < hops) return;
    if (plan_.sweep->interval_s) keep_interval(position);
    hop_ = 0;
    start_.reset();
    any_whole_ = true;
}

void Hopper::keep_interval(std::uint64_t end) {
    const double rate_hz = plan_.sample_rate_hz(), interval_s = *plan_.sweep->interval_s;
    const auto hops = static_cast<double>(plan_.sweep->hops.size());
    const auto start = start_.value_or(end);
    const double spent_s = static_cast<double>(end - start) / rate_hz;
    const double overhead_s =
        std::max(spent_s - hops * plan_.dwell_s(frames_), 0.0) / std::max(hops - 1, 1.0);
    // An engine that drops samples makes the overhead grow with the dwell, so that it could swing.
    overhead_s_ = any_whole_ ? (overhead_s_ + overhead_s) / 2 : overhead_s;
    frames_ = plan_.frames_per_hop(overhead_s_);

    const double interval = interval_s * rate_hz;
    const bool on_time = due_ > 0 && static_cast<double>(start - due_) < tolerated_delay * interval;
    due_ = (on_time ? due_ : start) + static_cast<std::uint64_t>(std::llround(interval));

    const double next_s = hops * (plan_.dwell_s(frames_) + overhead_s_);
    if (next_s > (1 + tolerated_delay) * interval_s && late_warning_.allow())
        log::warning("{}: a sweep takes {:.3g} s, longer than the {:g} s asked for: {}", pipeline_,
                     next_s, interval_s,
                     overhead_s_ > plan_.dwell_s(frames_)
                         ? fmt::format("each of its {} hops needs {:.0f} ms to tune and settle",
                                       hops, overhead_s_ * 1e3)
                         : fmt::format("it has {} hop(s) of {:.3g} s", hops,
                                       plan_.dwell_s(frames_) + overhead_s_));
}

}  // namespace spectrad
