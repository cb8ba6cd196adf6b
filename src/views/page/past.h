#pragma once

#include <filesystem>
#include <stop_token>

#include "views/page/picture.h"
#include "views/page/recent.h"

// Reads a pipeline's past. It waits for the disk, so it is not for the event loop.

namespace spectrad::web {

/// Where that is: the last minutes in memory, and perhaps much more in a history.
struct Past {
    std::shared_ptr<Recent> recent;
    std::optional<std::filesystem::path> history;
};

/// What was found, even if the history could not be read.
struct Recollection {
    std::optional<history::TimeSpan> extent;  ///< Of all the spectra that are kept.
    /// The newest first. One that is both in memory and in the history may come twice.
    std::vector<history::Entry> entries;
    bool has_more = false;  ///< There are older entries than these.
    std::string problem;
};

/// Fills the picture, and finds the entries of its time.
Recollection draw_past(const Past& past, Picture& picture, const std::stop_token& stop);

Recollection list_past(const Past& past, const history::EntryFilter& filter, std::size_t most,
                       const std::stop_token& stop);

}  // namespace spectrad::web
