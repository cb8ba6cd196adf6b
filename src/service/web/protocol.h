#pragma once

#include "station/health.h"
#include "views/page/feed.h"
#include "views/page/reduction.h"

// What the daemon and its page say to each other. page/protocol.js is the other side. They are
// shipped together, so this carries no promise to other programs.

namespace spectrad::web {

/// All that a viewer can ask for.
struct View {
    std::string pipeline;
    Trace trace = Trace::mean;
    Window window;
    std::optional<std::uint64_t> paused_on;  ///< The sequence of the row that it has stopped at.
};

/// Throws InputError.
View parse_view(std::string_view json);

/// Binary: the length of a JSON header as a uint32, the header, and the levels as int16.
std::string row_message(const Identity& identity, Trace trace, const Frame& frame,
                        const Window& window);
std::string status_message(const DaemonReport& report, const Feeds& feeds);
std::string signals_message(const Feed& feed);

}  // namespace spectrad::web
