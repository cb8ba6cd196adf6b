#pragma once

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
    void finish() { hand_over(HUGE_VAL); }

    /// With that row alone, and no length.
    static Scan scan_of(const logs::LogRow& row, double time_s);

private:
    void hand_over(double next_s);
    double length_for(double wait_s);

    const double period_s_, per_stamp_;
    const Archive::Visit& visit_;
    Scan scan_;
    std::map<Grid, std::pair<double, std::vector<float>>> rows_;  ///< Each with its time.
    double last_row_s_ = 0;
    std::array<double, 2> last_waits_s_{};
};

}  // namespace spectrad::analyze
