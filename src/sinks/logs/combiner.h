#pragma once

#include "core/spectra.h"
#include "sinks/logs/record.h"

namespace spectrad::logs {

/// A row for each range, in the memory that `rows` already has.
void copy_rows(const Spectra& spectra, Trace trace, Rows& rows);

/// Joins sweeps by their trace's rule: the largest, the least, or the mean of all frames' power.
class SweepSum {
public:
    explicit SweepSum(Trace trace) : trace_{trace} {}

    bool empty() const { return rows_.empty(); }
    /// Whether those rows have the same bins, unit and gain as the ones so far.
    bool fits(const Rows& rows) const;
    /// They must fit, unless this is empty. May leave `rows` empty.
    void add(Rows& rows);
    /// Leaves this empty.
    Rows take();

private:
    Trace trace_;
    Rows rows_;
    /// For each row, power times frames. Only once a mean has a second sweep.
    std::vector<std::vector<double>> energies_;
};

/// Makes one record of the sweeps that start within each second.
///
/// A stamp is used once. What starts in a second that already has its record, after a retune, a
/// restart or a small step of the clock, joins the next second's.
class SecondCombiner {
public:
    struct Outcome {
        std::optional<Record> closed;
        bool dropped = false;  ///< A tuning lasted too briefly to get a stamp of its own.
    };

    /// `last` is the stamp that the log already ends with.
    SecondCombiner(Trace trace, std::optional<Stamp> last) : sum_{trace}, last_{last} {}

    Outcome add(Stamp start, Rows& rows);
    /// Ends the open second, if there is one.
    std::optional<Record> close();
    /// Forgets it instead. True if there was one.
    bool discard();

private:
    SweepSum sum_;
    Stamp open_ = 0;  ///< The stamp that `sum_` will get.
    std::optional<Stamp> last_;
};

}  // namespace spectrad::logs
