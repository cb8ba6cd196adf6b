#pragma once

#include "analysis/plan.h"
#include "sinks/sink.h"
#include "tasks/analyze/results.h"

namespace spectrad::analyze {

/// Gathers a recording's spectra into the overall spectrum, the waterfall and its tables.
class Collector final : public Sink {
public:
    /// The waterfall's top is `top_s` after the recording's start, which is at `origin_ns`.
    Collector(const Plan& plan, Trace trace, std::int64_t origin_ns, double top_s,
              std::optional<report::Waterfall> waterfall, Results& results);

    Delivery publish(const SharedSpectra& spectra) override;
    void spectra_suspect() override { suspect_ = true; }

    void finish();

    const report::Overall& overall() const noexcept { return overall_; }
    const std::optional<report::Waterfall>& waterfall() const noexcept { return waterfall_; }
    std::uint64_t frames() const noexcept { return frames_; }
    /// Where the last frame ends.
    double top_s() const noexcept { return top_s_; }
    double end_s() const noexcept { return end_s_; }

private:
    /// Throws if the GPU's results were found to be wrong after they had been gathered.
    void require_trust() const;

    Job job_;
    Trace trace_;
    std::int64_t origin_ns_;
    double top_s_;
    bool zoomed_;
    std::optional<report::Waterfall> waterfall_;
    std::vector<report::Table> tables_;
    report::Overall overall_;
    std::uint64_t frames_ = 0;
    double end_s_ = 0;
    bool suspect_ = false;
};

}  // namespace spectrad::analyze
