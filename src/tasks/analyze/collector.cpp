#include "tasks/analyze/collector.h"

namespace spectrad::analyze {

Collector::Collector(const Plan& plan, Trace trace, std::int64_t origin_ns, double top_s,
                     std::optional<report::Waterfall> waterfall, Results& results)
    : job_{plan.job},
      trace_{trace},
      origin_ns_{origin_ns},
      top_s_{top_s},
      zoomed_{plan.whole_rate_hz.has_value()},
      waterfall_{std::move(waterfall)},
      tables_{results.waterfall_tables({{"time_s"},
                                        {"frames"},
                                        {"start_hz"},
                                        {"step_hz"},
                                        {column_name(trace, plan.axis_at_zero.unit),
                                         report::Column::Kind::level, plan.axis_at_zero.bins}})} {}

Delivery Collector::publish(const SharedSpectra& spectra) {
    require_trust();
    const auto& spectrum = spectra->ranges.front();
    const auto& axis = spectrum.axis;
    const auto mean = spectrum.levels(Trace::mean),
               max = job_.with_max ? spectrum.levels(Trace::max) : mean;
    const auto band = grid_of(axis);
    const auto frames = static_cast<double>(spectra->frames);
    const double time_s = static_cast<double>(spectra->time_ns - origin_ns_) / 1e9;
    const double length_s = frames * job_.hop / axis.sample_rate_hz;
    overall_.add(band, axis.center_hz, mean, max, frames);
    // A zoom has no samples until its filters are full, and that is no gap in the recording.
    if (frames_ == 0 && zoomed_) top_s_ = time_s;
    frames_ += spectra->frames;
    end_s_ = time_s + length_s + (job_.size - job_.hop) / axis.sample_rate_hz;

    const auto row = trace_ == Trace::mean ? mean : max;
    if (waterfall_) waterfall_->add(time_s + length_s / 2 - top_s_, band, row);
    for (auto& table : tables_) {
        for (const double value : {time_s, frames, band.start_hz, band.step_hz}) table.add(value);
        table.add(row);
        table.end_row();
    }
    return Delivery::done;
}

void Collector::require_trust() const {
    if (suspect_)
        throw std::runtime_error{
            "the GPU gave wrong results, so nothing is written; use '--backend cpu'"};
}

void Collector::finish() {
    require_trust();
    for (auto& table : tables_) table.finish();
}

}  // namespace spectrad::analyze
