#pragma once

#include <vector>

#include "core/event.h"
#include "formats/history/row.h"

namespace spectrad::history {

/// An event as it is kept. A signal or an alarm is one entry, from its start to its end.
struct Entry {
    std::string kind;  ///< As in the event's header: "signal", "alarm", "clip" and so on.
    TimeSpan time;     ///< Of no length for what happens at an instant.
    /// Its end was not seen. From a reader, `time` then runs to the last spectrum of its run.
    bool open = false;
    std::optional<FrequencyRange> band;
    std::optional<double> level_db;  ///< A signal's peak, or the level at which an alarm rose.
    std::string unit;
    std::string name;  ///< An alarm's name, or a clip's path.
    bool intermittent = false;
};

/// For an alarm that has cleared, only `kind`, `name` and the end of `time` have a meaning.
Entry entry_of(const Event& event);

/// Chooses the entries that meet all of these.
struct EntryFilter {
    TimeSpan time;                       ///< They overlap it, or lie at an instant within it.
    std::vector<std::string> kinds;      ///< Any, if this is empty.
    std::optional<FrequencyRange> band;  ///< They overlap it, or have no band.
    std::optional<double> least_db;      ///< They reach it, or have no level.
    double least_s = 0;

    bool admits(const Entry& entry) const;
};

/// One of `detect.channels`.
struct Channel {
    std::string name;
    FrequencyRange band;

    bool operator==(const Channel&) const = default;
};

}  // namespace spectrad::history
