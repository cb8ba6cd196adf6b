#pragma once

#include "analysis/plan.h"
#include "receiver/receiver.h"

namespace spectrad {

/// Takes a radio through a sweep's hops, and keeps the sweeps to their interval. Capture thread
/// only. Its clock is the stream's position, which counts lost and discarded samples too.
class Hopper {
public:
    /// `settle_s` is a first guess at what a retune costs.
    Hopper(const Plan& plan, std::string pipeline, double settle_s);

    /// Gives up the sweep under way.
    void restart() noexcept;

    bool needs_tuning() const noexcept { return needs_tuning_; }
    /// Tunes to the present hop, or says why the radio should be opened again.
    /// Throws InputError for a hop that this radio will never reach.
    std::optional<std::string> tune(Receiver& receiver);

    /// How many samples must pass before the next sweep is due.
    std::uint64_t pause(std::uint64_t position) const noexcept;
    /// Samples of the present hop have come, from `position` on.
    void capturing(std::uint64_t position) noexcept;
    /// The present hop has all its frames.
    void advance(std::uint64_t position);

    std::uint32_t hop() const noexcept { return hop_; }
    /// For each hop of this sweep.
    std::uint64_t frames() const noexcept { return frames_; }
    /// A sweep has been captured, and the next has not begun.
    bool between_sweeps() const noexcept { return any_whole_ && !start_; }

private:
    std::optional<std::string> try_tuning(Receiver& receiver);
    void keep_interval(std::uint64_t end);

    const Plan plan_;
    const std::string pipeline_;
    double overhead_s_;  ///< For each hop.
    std::uint64_t frames_;

    std::uint32_t hop_ = 0;
    bool needs_tuning_ = true, any_whole_ = false;
    std::optional<std::uint64_t> start_;
    std::uint64_t due_ = 0;

    std::uint32_t failed_hop_ = 0, failures_ = 0;
    log::RateLimit late_warning_{std::chrono::hours{1}};
};

}  // namespace spectrad
