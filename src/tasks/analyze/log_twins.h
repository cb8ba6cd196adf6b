#pragma once

#include <map>

#include "formats/logs/row_reader.h"

namespace spectrad::analyze {

/// Finds two logs that give different levels for the same sweeps, as a mean and a max log do. The
/// later one's first row is then in both.
class TwinFinder {
public:
    /// For each log, before any is read.
    void add_first(const logs::LogRow& row);
    /// For every row of every log. `time_s` runs evenly. Throws InputError for twins in one file.
    void add(const logs::LogRow& row, double time_s);
    /// Throws InputError, which names the two.
    void refuse_twins() const;

private:
    struct First {
        const logs::LogOrigin* origin;
        std::size_t digest;
    };
    struct Course {
        double first_clock_s, first_s, last_s;
    };
    /// One log has a row in the place of another's first.
    struct Clash {
        const logs::LogOrigin *one, *other;
        double clock_s, time_s;
    };

    std::multimap<std::pair<double, Grid>, First> firsts_;  ///< By stamp and bins.
    std::map<const logs::LogOrigin*, Course> courses_;
    std::vector<Clash> clashes_;
};

}  // namespace spectrad::analyze
