#include "sinks/logs/combiner.h"

namespace spectrad::logs {

/// A clock that goes further back is followed, and the log starts a new file.
constexpr Stamp most_ahead = 2;

Stamp unused_stamp(Stamp start, std::optional<Stamp> last) {
    return last && start <= *last && *last - start < most_ahead ? *last + 1 : start;
}

SecondCombiner::Outcome SecondCombiner::add(Stamp start, const Spectra& sweep) {
    Outcome outcome;
    if (!sum_.empty()) {
        const bool due_here = start <= open_ && open_ - start <= most_ahead;
        if (!due_here || (!sum_.fits(sweep) && start == open_)) {
            outcome.closed = close();
        } else if (!sum_.fits(sweep)) {
            sum_.take();
            outcome.dropped = true;
        }
    }
    if (sum_.empty()) open_ = unused_stamp(start, last_);
    sum_.add(sweep);
    return outcome;
}

bool SecondCombiner::discard() { return !sum_.take().ranges.empty(); }

std::optional<Record> SecondCombiner::close() {
    if (sum_.empty()) return std::nullopt;
    last_ = open_;
    return Record{.stamp = open_, .sweep = sum_.take()};
}

}  // namespace spectrad::logs
