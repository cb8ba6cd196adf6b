#pragma once

#include <functional>
#include <vector>

#include "sinks/logs/levels.h"
#include "sinks/logs/stamp.h"

namespace spectrad::logs {

/// One range of a sweep, or a fixed pipeline's spectrum.
struct Row {
    double start_hz = 0;
    double step_hz = 0;
    std::uint64_t frames = 0;
    std::vector<float> db;
    LevelScale scale;
};

using Rows = std::vector<Row>;
using TextSink = std::function<void(std::string_view)>;

/// What a log holds whole or not at all: a sweep's rows, or an event's line.
struct Record {
    Stamp stamp = 0;
    Rows rows;
    std::string line;
    std::string levels;  ///< From LevelWords; empty if it has none. A file has only one kind.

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

Edges edges_of(const Row& row);

}  // namespace spectrad::logs
