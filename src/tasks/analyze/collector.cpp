#include "tasks/analyze/collector.h"

namespace spectrad::analyze {

Collector::Collector(const RecordingRun& run, Trace trace,
                     std::optional<report::Waterfall> waterfall, Reference& reference,
                     Results& results)
    : job_{run.plan().job},
      trace_{trace},
      origin_ns_{run.origin_ns()},
      top_s_{run.start_s()},
      zoomed_{run.plan().whole_rate_hz.has_value()},
      waterfall_{std::move(waterfall)},
      tables_{results.waterfall_tables(trace, run.plan().axis_at_zero)},
      reference_{reference} {}

void Collector::add(const Spectra& spectra) {
    const auto& spectrum = spectra.ranges.front();
    const auto& axis = spectrum.axis;
    const auto band = grid_of(axis);
    const auto mean = reference_.over(band, spectrum.levels(Trace::mean), mean_over_);
    const auto max =
        job_.with_max ? reference_.over(band, spectrum.levels(Trace::max), max_over_) : mean;
    const auto frames = static_cast<double>(spectra.frames);
    const double time_s = static_cast<double>(spectra.time_ns - origin_ns_) / 1e9;
    const double length_s = frames * job_.hop / axis.sample_rate_hz;
    overall_.add(band, axis.center_hz, mean, max, frames);
    // A zoom has no samples until its filters are full, and that is no gap in the recording.
    if (frames_ == 0 && zoomed_) top_s_ = time_s;
    frames_ += spectra.frames;
    end_s_ = time_s + length_s + (job_.size - job_.hop) / axis.sample_rate_hz;

    const auto row = trace_ == Trace::mean ? mean : max;
    if (waterfall_) waterfall_->add(time_s + length_s / 2 - top_s_, band, row);
    for (auto& table : tables_) {
        for (const double value : {time_s, frames, band.start_hz, band.step_hz}) table.add(value);
        table.add(row);
        table.end_row();
    }
}

void Collector::finish() {
    for (auto& table : tables_) table.finish();
}

}  // namespace spectrad::analyze
