#pragma once

#include "analysis/plan.h"
#include "analysis/reporter.h"

namespace spectrad {

/// Joins the spectra of a sweep's hops, and publishes only whole sweeps. Compute thread only.
class Stitcher {
public:
    explicit Stitcher(const Plan& plan);

    /// Takes a hop's header. False if its values are of no use, since an earlier hop is missing.
    [[nodiscard]] bool begin_hop(std::uint32_t index, const Spectrum& header, double center_hz);
    /// The values of the plan's trace of that index, for the hop last begun.
    void add(std::size_t trace, std::span<const float> values) noexcept;
    bool whole() const noexcept { return next_hop_ == plan_.hops.size(); }
    /// Gives up the sweep under way.
    void spoil() noexcept { next_hop_ = 0; }

    /// For a sweep that is whole.
    void publish(Reporter& reporter, std::uint64_t sweep, std::uint64_t lost_samples,
                 double duration_s);

private:
    struct Range {
        std::uint64_t first_sample = 0;
        std::vector<std::vector<float>> traces;
    };

    const SweepPlan plan_;
    const std::vector<Trace> traces_;
    std::vector<Range> ranges_;
    Spectrum header_;
    std::size_t next_hop_ = 0;
    std::int32_t shift_ = 0;
};

}  // namespace spectrad
