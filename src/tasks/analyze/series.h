#pragma once

#include "tasks/analyze/archive.h"
#include "views/pictures/course.h"

namespace spectrad::analyze {

/// Writes all the power in --band against time, for --series.
class Series {
public:
    /// `unit` is that of the scans, which lie within `covered`, and begin with `seconds`. Throws
    /// InputError if they cannot hold the band.
    Series(const Request& request, const Results& results, std::string_view unit,
           const std::vector<FrequencyRange>& covered, report::Extent seconds);

    /// Makes each row of the scans whose middles are in one such interval.
    void join_to(double interval_s) { interval_s_ = interval_s; }
    /// How far the scans may have been joined before.
    double resolution_s() const;

    /// One that does not hold all of the band is a gap.
    void add(const Scan& scan);
    /// Throws InputError if none did.
    void finish(report::Figure figure);

private:
    struct Row {
        report::Extent seconds;
        std::int64_t stamp_ns = 0;
        Scan::Clock clock{};
        report::BinTotal power;
    };

    /// NaN if it cannot be known.
    float power_in(const Scan& scan, std::span<const float> Scan::Part::*levels);
    double noise_bins_of(const Scan& scan);
    void end_row();
    void write_gap_until(double time_s);
    void write(const Row& row);

    const Request& request_;
    const Results& results_;
    const FrequencyRange band_;
    const std::string unit_, power_unit_;
    const report::Extent seconds_;
    std::vector<report::Table> tables_;
    report::Course course_;
    double interval_s_ = 0, slack_s_ = 0;
    double interval_ = 0;  ///< The number of the open row's.
    std::optional<Row> open_, last_;
    std::optional<Row> whole_;  ///< The time of all scans, whether or not they hold the band.
    std::optional<double> logged_noise_bins_;
    std::vector<std::string> notes_;
    bool checked_ = false, joined_ = false;
};

}  // namespace spectrad::analyze
