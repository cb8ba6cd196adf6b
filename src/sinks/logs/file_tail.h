#pragma once

#include "formats/logs/file_index.h"
#include "sinks/logs/settings.h"

namespace spectrad::logs {

/// A log is synced before more than this is outstanding, so a power cut spoils nothing earlier.
inline constexpr std::uint64_t most_unsynced_bytes = 4 << 20;

struct Tail {
    std::uint64_t whole_bytes = 0;  ///< Where the last whole record ends.
    std::uint64_t data_bytes = 0;   ///< The file's size without zeros at its end.
    bool holed = false;             ///< Data follows damage, and may be many whole records.
    std::optional<Stamp> last;      ///< Of the last whole sweep.
};

/// Finds what a kill or a power cut left unfinished, reading only the file's end. `known` is null
/// for a file that the log cannot prove it wrote: InputError is thrown unless that is in its
/// format.
Tail examine_tail(int file, LogFormat format, const FileIndex::Current* known);

}  // namespace spectrad::logs
