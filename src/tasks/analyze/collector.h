#pragma once

#include "tasks/analyze/recording_run.h"
#include "tasks/analyze/reference.h"

namespace spectrad::analyze {

/// Gathers a recording's spectra into the overall spectrum, the waterfall and its tables.
class Collector {
public:
    /// `run` has been prepared.
    Collector(const RecordingRun& run, Trace trace, std::optional<report::Waterfall> waterfall,
              Reference& reference, Results& results);

    void add(const Spectra& spectra);
    void finish();

    const report::Overall& overall() const noexcept { return overall_; }
    const std::optional<report::Waterfall>& waterfall() const noexcept { return waterfall_; }
    std::uint64_t frames() const noexcept { return frames_; }
    /// Where the last frame ends.
    double top_s() const noexcept { return top_s_; }
    double end_s() const noexcept { return end_s_; }

private:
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
    Reference& reference_;
    std::vector<float> mean_over_, max_over_;
};

}  // namespace spectrad::analyze
