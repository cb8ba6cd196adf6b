#pragma once

#include <cstdint>
#include <deque>

#include "core/clock.h"
#include "views/curve.h"
#include "views/terminal/zoom.h"

namespace spectrad::watch {

struct Reading {
    double hz = 0, step_hz = 0;
    float db = absent;
};

/// A row as the screen has it. Each column has the maximum of its bins.
struct Columns {
    std::vector<float> db;
    float floor_db = absent;
    Reading peak;
};

/// One step of a waterfall: the maximum of the spectra that came in its time.
class Row {
public:
    Row(std::vector<Curve> curves, std::int64_t time_ns, bool after_gap)
        : curves_{std::move(curves)}, time_ns_{time_ns}, after_gap_{after_gap} {}

    /// Takes the maximum with a later row. False if their axes differ.
    bool absorb(const Row& later);
    /// Halves the resolution, by maximum. False if it is coarse enough already.
    bool coarsen();

    /// The strongest bin whose centre is in the band; if there is none, the bin that covers it.
    Reading strongest_in(FrequencyRange band) const;
    /// Lasts until the next call, and is worked out again only if something has changed.
    const Columns& on(const Panels& panels) const;

    std::int64_t time_ns() const { return time_ns_; }
    bool after_gap() const { return after_gap_; }
    std::size_t bytes() const { return sizeof(Row) + bytes_of(curves_); }

private:
    std::vector<Curve> curves_;
    std::int64_t time_ns_;
    bool after_gap_;
    mutable Panels panels_;
    mutable Columns columns_;
};

/// The rows of a waterfall, the newest first.
class History {
public:
    static constexpr std::size_t most_rows = 400;

    /// What comes within `period_s` of the start of the newest row joins that.
    void add(Row row, SteadyClock::time_point now, double period_s);
    /// Coarsens the oldest rows, and then drops them, down to `limit` bytes. One is always kept.
    void fit_into(std::size_t limit);

    const std::deque<Row>& rows() const { return rows_; }
    /// How many there have ever been.
    std::uint64_t rows_made() const { return rows_made_; }
    std::size_t bytes() const;

private:
    std::deque<Row> rows_;
    std::uint64_t rows_made_ = 0;
    SteadyClock::time_point opened_at_;
};

}  // namespace spectrad::watch
