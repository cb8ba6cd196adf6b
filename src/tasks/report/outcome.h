#pragma once

#include "tasks/analyze/emitters.h"
#include "tasks/report/spread.h"
#include "tasks/report/tally.h"

namespace spectrad::occupancy {

/// How often, and how long, the input looked.
struct Timing {
    analyze::Typical revisit_s;  ///< Of rows as they were recorded, or else of those that are left.
    double observed_s = 0;
    double coarse_s = 0, longest_coarse_s = 0;  ///< Of rows that stand for several.
    double crowded_s = 0;                       ///< With most bins over the threshold.
    bool swept = false;
    std::string trace;  ///< Empty if it is not known.
};

/// All that a report tells.
struct Outcome {
    const Request& request;
    const analyze::Overview& overview;
    const report::Figure& figure;
    const ChannelPlan& plan;
    const Timing& timing;
    const Thresholds& thresholds;
    const Tally& tally;
    const Spread& spread;
    const analyze::Emitters& emitters;
};

std::string as_html(const Outcome& outcome, const report::Waterfall& waterfall);
/// A row for each channel.
void write_csv(const Outcome& outcome, report::OutputFile& file);

}  // namespace spectrad::occupancy
