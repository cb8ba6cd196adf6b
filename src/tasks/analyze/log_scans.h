#pragma once

#include <deque>

#include "formats/logs/row_reader.h"
#include "tasks/analyze/archive.h"

namespace spectrad::analyze {

/// Puts a log's rows together as sweeps, and finds how long each lasted.
class LogScans {
public:
    /// Stamps are usually `period_s` apart, and each is that of `per_stamp` sweeps.
    LogScans(double period_s, double per_stamp, const Archive::Visit& visit)
        : period_s_{period_s}, per_stamp_{per_stamp}, visit_{visit} {}

    void add(const logs::LogRow& row, double time_s);
    void finish();

    /// With that row alone, and no length.
    static Scan scan_of(const logs::LogRow& row, double time_s);

private:
    struct Sweep {
        Scan scan;
        std::map<Grid, std::pair<double, std::vector<float>>> rows;  ///< Each with its time.
    };

    void hand_over_oldest();
    double length_of_oldest() const;

    const double period_s_, per_stamp_;
    const Archive::Visit& visit_;
    std::deque<Sweep> sweeps_;  ///< They wait until the pace after them is known.
    /// From one sweep to the next: `past_` of those handed over, and then those of `sweeps_`.
    std::deque<double> waits_s_;
    std::size_t past_ = 0;
    double last_row_s_ = 0;
};

}  // namespace spectrad::analyze
