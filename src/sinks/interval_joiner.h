#pragma once

#include <functional>

#include "core/joining.h"

namespace spectrad {

/// Joins a run's results until they cover an interval, and numbers what it gives from 0. It never
/// joins across a gap or a retune, and every result is in exactly one that it gives.
class IntervalJoiner {
public:
    using Give = std::function<void(const Spectra&)>;

    IntervalJoiner(double interval_s, std::optional<Trace> only, Give give)
        : interval_s_{interval_s}, give_{std::move(give)}, sum_{only} {}

    void add(const Spectra& spectra);
    /// Gives what it has, however little that covers.
    void close();

    /// Nothing that was added so far is in doubt.
    void confirm() { all_confirmed_ = true; }
    /// Gives what it has, and returns the number of the first that holds anything since confirm().
    std::uint64_t close_as_suspect();

private:
    bool is_next(const Spectra& spectra) const;
    double since_start_s(const Spectra& spectra) const;

    const double interval_s_;
    const Give give_;
    SpectraSum sum_;
    double covered_s_ = 0;
    std::uint64_t next_sample_ = 0;
    std::string_view backend_;
    std::uint64_t sequence_ = 0, first_unconfirmed_ = 0;
    bool all_confirmed_ = true;
};

}  // namespace spectrad
