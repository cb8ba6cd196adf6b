#pragma once

#include "tasks/report/channels.h"
#include "tasks/report/strip.h"

namespace spectrad::occupancy {

/// How much of the time that something was observed it was occupied.
struct Use {
    double observed_s = 0, occupied_s = 0;

    std::optional<double> share() const {
        return observed_s > 0 ? std::optional{occupied_s / observed_s} : std::nullopt;
    }
    void operator+=(const Use& more) {
        observed_s += more.observed_s;
        occupied_s += more.occupied_s;
    }
};

/// Of one channel, or the mean of all that were observed. Times are on the figure's axis.
struct Record {
    Use all;
    double surely_s = 0;  ///< Of `all.occupied_s`, what coarse rows leave beyond doubt.
    std::array<Use, 24> by_hour;
    /// The highest share of an integration time of which half was observed.
    std::optional<double> highest;
    struct Hour {
        double from_s = 0;
        Use use;
    };
    /// Of the hours that begin with an integration time, and of which half was observed.
    std::optional<Hour> busy_hour;
    float peak_db = NAN, threshold_db = NAN;  ///< The second is that of the peak's bin.
    double peak_s = 0;
};

/// Counts occupancy, in memory that does not grow with time.
class Tally {
public:
    /// The plan and the axis must outlive it.
    Tally(const ChannelPlan& plan, const report::TimeAxis& time, int integration_s);

    /// For each scan, after the strip has taken it and told whether it `is_new`.
    void add(const Scan& scan, const Strip& strip, bool is_new);
    void finish() { close_interval(last_interval_ + 1); }

    std::span<const Record> channels() const { return std::span{records_}.first(places_.size()); }
    const Record& mean() const { return records_.back(); }
    /// The mean's course, from `course_from_s()` on in steps of whole integration times.
    std::span<const Use> course() const { return course_; }
    double course_from_s() const { return static_cast<double>(first_interval_) * integration_s_; }
    double course_step_s() const {
        return static_cast<double>(intervals_in_step_) * integration_s_;
    }

private:
    /// Empty for a channel that the strip does not cover.
    struct Place {
        Bins all, middle;
    };
    struct Interval {
        std::int64_t number = INT64_MIN;
        Use use;
    };
    /// Shares of a scan's time.
    struct Look {
        bool observed = false;
        double occupied = 0, surely = 0;
    };

    void place_channels(const Strip& strip);
    Look look_at(std::size_t channel, const Scan& scan, const Strip& strip);
    void close_interval(std::int64_t next);
    void weigh_hour(std::size_t index, std::int64_t last);

    const ChannelPlan& plan_;
    const report::TimeAxis& time_;
    const double integration_s_;
    const std::int64_t intervals_in_hour_, first_interval_, last_interval_, intervals_in_step_;
    std::vector<Place> places_;
    std::vector<char> is_strongest_;
    // Each of these has one for each channel, and then one for the mean.
    std::vector<Record> records_;
    std::vector<Look> looks_;
    std::vector<Use> open_;
    std::vector<std::vector<Interval>> last_hours_;
    std::int64_t open_interval_ = 0;
    std::vector<Use> course_;
};

}  // namespace spectrad::occupancy
