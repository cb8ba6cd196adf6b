#pragma once

#include "views/terminal/canvas.h"

namespace spectrad::watch {

/// Turns canvases into escape sequences, sending only what differs from the last.
class Painter {
public:
    std::string paint(const Canvas& wanted);
    /// For when the screen no longer shows what was painted.
    void forget() { shown_.reset(); }

private:
    std::optional<Canvas> shown_;
};

}  // namespace spectrad::watch
