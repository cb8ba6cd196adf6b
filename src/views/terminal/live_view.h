#pragma once

namespace spectrad::watch {

class Feed;

/// Takes over the terminal and shows the feed, until the user quits or a signal says to.
void run_live_view(Feed& feed);

}  // namespace spectrad::watch
