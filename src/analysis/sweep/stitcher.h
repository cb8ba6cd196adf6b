#pragma once

#include "analysis/plan.h"

namespace spectrad {

/// Joins the spectra of a sweep's hops into one result. Compute thread only.
class Stitcher {
public:
    explicit Stitcher(SweepPlan plan) : plan_{std::move(plan)} {}

    /// Takes how a hop was heard. False if its levels are of no use, since an earlier hop is
    /// missing.
    [[nodiscard]] bool begin_hop(std::uint32_t index, const Heading& heading,
                                 std::uint64_t first_sample, double center_hz, Spectra& sweep);
    /// The levels of the hop last begun.
    void add(Trace trace, std::span<const float> values, Spectra& sweep) const noexcept;
    bool whole() const noexcept { return next_hop_ == plan_.hops.size(); }
    /// Gives up the sweep under way, if there is one.
    void restart() noexcept { next_hop_ = 0; }

private:
    const SweepPlan plan_;
    std::size_t next_hop_ = 0;
    std::int32_t shift_ = 0;
};

}  // namespace spectrad
