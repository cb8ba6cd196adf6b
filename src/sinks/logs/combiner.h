#pragma once

#include "core/joining.h"
#include "formats/logs/record.h"

namespace spectrad::logs {

/// `start`, unless the log's `last` stamp is that or just after it, and then the next.
Stamp unused_stamp(Stamp start, std::optional<Stamp> last);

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

    Outcome add(Stamp start, const Spectra& sweep);
    /// Ends the open second, if there is one.
    std::optional<Record> close();
    /// Forgets it instead. True if there was one.
    bool discard();

private:
    SpectraSum sum_;
    Stamp open_ = 0;  ///< The stamp that `sum_` will get.
    std::optional<Stamp> last_;
};

}  // namespace spectrad::logs
