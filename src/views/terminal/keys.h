#pragma once

#include <optional>
#include <string>

namespace spectrad::watch {

enum class Action {
    quit,
    pause,
    zoom_in,
    zoom_out,
    cursor_left,
    cursor_right,
    pan_left,
    pan_right,
    reset,
    next_pipeline,
    previous_pipeline,
    next_trace,
    slower,
    faster,
    help,
    redraw,
};

/// A key's escape sequence may come in pieces, so this takes a byte at a time.
class KeyReader {
public:
    std::optional<Action> take(char byte);

private:
    std::string sequence_;
};

}  // namespace spectrad::watch
