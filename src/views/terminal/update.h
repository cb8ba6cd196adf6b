#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "views/terminal/history.h"

// What the live view takes from a message. All text is printable, and all numbers are finite.

namespace spectrad::watch {

struct SpectrumUpdate {
    std::string trace, unit;
    std::uint64_t sequence = 0;
    bool after_loss = false;
    double rbw_hz = 0;
    std::optional<std::uint64_t> sweep;
    std::uint64_t range = 0, ranges = 1;
    Segment levels;
};

struct StatusUpdate {
    std::string state, reason, backend, fallback_reason, log_problem;
    std::uint64_t samples_lost = 0;
    double load = 0, clipped_fraction = 0;
    std::optional<std::uint64_t> signals_open;  ///< None unless the pipeline detects signals.
};

struct SignalUpdate {
    std::string id;
    bool ended = false;
    double duration_s = 0, center_hz = 0, bandwidth_hz = 0, peak_db = 0;
};

/// Any other event, in words.
struct EventUpdate {
    std::string text;
};

struct Update {
    std::string node, pipeline, run;
    std::int64_t time_ns = 0;
    /// Empty for a topic that is newer than this program.
    std::variant<std::monostate, SpectrumUpdate, StatusUpdate, SignalUpdate, EventUpdate> content;
};

}  // namespace spectrad::watch
