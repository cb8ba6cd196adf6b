#pragma once

#include "tasks/analyze/emitters.h"
#include "tasks/report/strip.h"

namespace spectrad::occupancy {

/// Makes signals of the runs that overlap from one scan to the next. Their times are on the
/// figure's axis, and their frequencies are those of their strongest moment.
class Follower {
public:
    void add(const Scan& scan, const Strip& strip);
    const analyze::Emitters& finish();

private:
    struct Open {
        FrequencyRange reach;  ///< In the last scan.
        analyze::Signal signal;
    };

    std::vector<Open> open_, next_;  ///< By ascending frequency.
    double end_s_ = 0, slack_s_ = 0;
    analyze::Emitters emitters_;
};

}  // namespace spectrad::occupancy
