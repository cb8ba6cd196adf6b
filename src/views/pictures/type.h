#pragma once

#include <string>
#include <string_view>

#include "views/pictures/canvas.h"

namespace spectrad::report {

enum class Anchor { start, middle, end };

/// Sets a line of any bytes. What the font cannot show is spelled out, as `\x1b` or `<U+4E2D>`.
struct Type {
    double size = 16;  ///< Of an em, in pixels.
    Rgb colour;

    double width(std::string_view text) const;
    /// The middle of the digits' height is at `at.y`.
    void draw(Canvas& canvas, std::string_view text, Point at, Anchor anchor = Anchor::start) const;
    /// Reads from the bottom up, with its middle at `at`.
    void draw_upwards(Canvas& canvas, std::string_view text, Point at) const;
    /// Makes it smaller, and at last leaves out its middle, to keep within `room`.
    void draw_within(Canvas& canvas, std::string_view text, Point at, double room) const;
};

}  // namespace spectrad::report
