#pragma once

#include "station/health.h"
#include "views/page/desk.h"
#include "views/page/feed.h"
#include "views/page/past.h"

// What the daemon and its page say to each other. page/protocol.js is the other side. They are
// shipped together, so this carries no promise to other programs.

namespace spectrad::web {

/// All that a viewer can ask for.
struct View {
    // Each of these is answered once, when its id changes. 0 asks nothing.
    struct PastQuestion {
        std::uint64_t id = 0;
        history::TimeSpan time{0, 0};
        double line_s = 1;
    };
    struct ListQuestion {
        static constexpr std::size_t longest = 1500;

        std::uint64_t id = 0;
        history::EntryFilter filter;
        std::size_t most = 0;
    };

    std::string pipeline;
    Trace trace = Trace::mean;
    Window window;
    Desk::Wishes wishes;
    bool over = false;                   ///< Levels are wanted in dB over the stored trace.
    std::optional<FrequencyRange> band;  ///< Whose power is wanted.
    PastQuestion past;
    ListQuestion list;
};

/// Throws InputError.
View parse_view(std::string_view json);

/// The file of a pipeline's history, if it keeps one.
std::optional<std::filesystem::path> history_of(const Status& status);

// These are text.

std::string status_message(const DaemonReport& report, const Feeds& feeds);
/// What is open, and the last entries to end.
std::string news_message(const Feed& feed);

// These are binary: the length of a JSON header as a uint32, the header, and any levels as int16.

std::string row_message(const View& view, const Frame& frame, const Desk& desk);
/// In pieces, so that live rows can pass between them.
std::deque<std::string> past_messages(std::uint64_t id, const Picture& picture,
                                      const Recollection& found);
std::deque<std::string> list_messages(std::uint64_t id, const Recollection& found);

}  // namespace spectrad::web
