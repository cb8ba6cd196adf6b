#pragma once

#include <functional>

#include "core/spectra.h"
#include "formats/logs/stamp.h"

namespace spectrad::logs {

using TextSink = std::function<void(std::string_view)>;

/// What a log holds whole or not at all: a sweep's rows, or an event's line.
struct Record {
    Stamp stamp = 0;
    Spectra sweep;  ///< With one trace, and a row for each range.
    std::string line;
    std::string levels;  ///< From LevelWords; empty if it has none. A file has only one kind.
    /// How long after its stamp it was made, as the end of a long signal is.
    std::int64_t late_s = 0;

    std::size_t rows() const { return sweep.ranges.size(); }
    std::size_t memory_bytes() const;
    /// Gives its text in pieces, since a sweep's can be tens of megabytes.
    void print(const TextSink& sink) const;
};

/// A row's place on whole hertz, which is all that heatmap.py reads. Only with bins under 1 Hz does
/// that leave out values: less than 1 Hz of them at each end.
struct Edges {
    std::int64_t low_hz = 0, high_hz = 0;
    std::size_t first = 0, count = 0;
};

Edges edges_of(const Axis& axis);

/// As rtl_power writes its widest bins: a row for one, with its edges and its level twice. In one
/// long row, QSpectrumAnalyzer would draw them over a bin too high; and heatmap.py needs two
/// values.
std::string row_of_one_bin(Stamp stamp, double low_hz, double width_hz, std::uint64_t frames,
                           float db);

}  // namespace spectrad::logs
