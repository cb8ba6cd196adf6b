#pragma once

#include "tasks/analyze/log_set.h"

namespace spectrad::analyze {

/// The rows of some logs from --start up to --end.
class LogExcerpt {
public:
    LogExcerpt(LogSet& logs, const TimeRange& wanted) : logs_{logs}, wanted_{wanted} {}

    /// Throws InputError if there is none.
    void read(const LogSet::Visit& visit);
    /// Gives the same rows again.
    void read_again(const LogSet::Visit& visit);

private:
    void choose_day(bool first_day);
    LogSet::Visit filtered(const LogSet::Visit& visit);
    bool has_reached(const Moment& moment, const logs::LogRow& row, double time_s);

    LogSet& logs_;
    const TimeRange wanted_;
    TimeRange range_;
    bool found_any_ = false, zone_told_ = false;
};

}  // namespace spectrad::analyze
