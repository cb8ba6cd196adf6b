#include "views/pictures/canvas.h"

#include <algorithm>
#include <cmath>

namespace spectrad::report {
namespace {

double distance(Point point, Point from, Point to) {
    const double dx = to.x - from.x, dy = to.y - from.y;
    const double x = point.x - from.x, y = point.y - from.y;
    const double along = std::clamp((x * dx + y * dy) / std::max(dx * dx + dy * dy, 1e-9), 0., 1.);
    return std::hypot(x - along * dx, y - along * dy);
}

void cover_segment(std::vector<std::uint8_t>& cover, const Box& box, Point from, Point to,
                   double reach) {
    const auto touched = [reach](double one, double other, double size) {
        return std::pair{static_cast<int>(std::clamp(std::min(one, other) - reach, 0., size)),
                         static_cast<int>(std::clamp(std::max(one, other) + reach + 1, 0., size))};
    };
    const auto [left, right] = touched(from.x, to.x, box.width);
    const auto [top, bottom] = touched(from.y, to.y, box.height);
    for (int y = top; y < bottom; ++y) {
        for (int x = left; x < right; ++x) {
            const double share = std::clamp(reach - distance({x + .5, y + .5}, from, to), 0., 1.);
            auto& pixel = cover[y * box.width + x];
            pixel = std::max(pixel, static_cast<std::uint8_t>(share * 255));
        }
    }
}

}  // namespace

Canvas::Canvas(int width, int height, Rgb background)
    : width_{width},
      height_{height},
      pixels_(static_cast<std::size_t>(width) * height, background) {}

void Canvas::blend(int x, int y, Rgb colour, std::uint8_t cover) noexcept {
    if (x < 0 || y < 0 || x >= width_ || y >= height_) return;
    const auto mix = [cover](int under, int over) {
        return static_cast<std::uint8_t>((under * (255 - cover) + over * cover + 127) / 255);
    };
    auto& pixel = pixels_[y * width_ + x];
    pixel = {mix(pixel.red, colour.red), mix(pixel.green, colour.green),
             mix(pixel.blue, colour.blue)};
}

void Canvas::fill(const Box& box, Rgb colour) noexcept {
    for (int y = box.top; y < box.bottom(); ++y)
        for (int x = box.left; x < box.right(); ++x) blend(x, y, colour);
}

void Canvas::frame(const Box& box, int thickness, Rgb colour) noexcept {
    const int left = box.left - thickness, width = box.width + 2 * thickness;
    fill({left, box.top - thickness, width, thickness}, colour);
    fill({left, box.bottom(), width, thickness}, colour);
    fill({left, box.top, thickness, box.height}, colour);
    fill({box.right(), box.top, thickness, box.height}, colour);
}

void Canvas::stroke(const Box& box, std::span<const std::vector<Point>> runs, double thickness,
                    Rgb colour) {
    // Segments are gathered first, or every joint would be painted twice and look darker.
    std::vector<std::uint8_t> cover(static_cast<std::size_t>(box.width) * box.height);
    for (const auto& run : runs)
        for (std::size_t at = 0; at < run.size(); ++at)
            cover_segment(cover, box, run[at > 0 ? at - 1 : 0], run[at],
                          (run.size() == 1 ? thickness : thickness / 2) + .5);
    for (int y = 0; y < box.height; ++y)
        for (int x = 0; x < box.width; ++x)
            blend(box.left + x, box.top + y, colour, cover[y * box.width + x]);
}

}  // namespace spectrad::report
