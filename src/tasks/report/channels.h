#pragma once

#include "formats/band_plan.h"
#include "tasks/analyze/archive.h"
#include "tasks/report/report.h"

namespace spectrad::occupancy {

struct Channel {
    std::string name;
    FrequencyRange band;
    /// It is what was covered of something wider, and so half of it may do as a look at it.
    bool cut = false;
};

struct ChannelPlan {
    std::vector<Channel> channels;  ///< By ascending start, and at least one.
    std::string origin;             ///< Goes on from "The channels are ".
};

/// Those of --raster; or else the history's own and the labels' that are in view; or else round
/// steps. `covered` is within --span. Throws InputError.
ChannelPlan choose_channels(const Request& request, const analyze::Overview& overview,
                            std::vector<FrequencyRange> covered, std::span<const BandLabel> labels);

}  // namespace spectrad::occupancy
