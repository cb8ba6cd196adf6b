#pragma once

#include <span>
#include <vector>

#include "views/colour_map.h"

namespace spectrad::report {

struct Box {
    int left = 0, top = 0, width = 0, height = 0;

    int right() const noexcept { return left + width; }
    int bottom() const noexcept { return top + height; }
};

struct Point {
    double x = 0, y = 0;
};

/// Pixels, from the top left. Whatever is drawn beyond them is left out.
class Canvas {
public:
    Canvas(int width, int height, Rgb background);

    int width() const noexcept { return width_; }
    int height() const noexcept { return height_; }
    std::span<const Rgb> pixels() const noexcept { return pixels_; }

    void blend(int x, int y, Rgb colour, std::uint8_t cover = 255) noexcept;
    void fill(const Box& box, Rgb colour) noexcept;
    /// A line just outside `box`.
    void frame(const Box& box, int thickness, Rgb colour) noexcept;
    /// Smooth lines through each run of points, which count from the corner of `box` and are cut
    /// off at its edges. A run of one point is a dot.
    void stroke(const Box& box, std::span<const std::vector<Point>> runs, double thickness,
                Rgb colour);

private:
    int width_, height_;
    std::vector<Rgb> pixels_;
};

}  // namespace spectrad::report
