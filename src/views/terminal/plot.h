#pragma once

#include "views/terminal/canvas.h"
#include "views/terminal/scene.h"

namespace spectrad::watch {

/// Where things go on a screen of some size. What has no room has no lines.
struct Layout {
    Layout(int width, int height, bool with_signals);

    int gutter = 0;   ///< Columns for the level and time labels.
    int columns = 0;  ///< For the plots, after those.
    Strip title, status, spectrum, ruler, labels, waterfall, signals, keys;
};

/// The levels that the height of the spectrum and the colours span.
struct Levels {
    double low_db = 0, high_db = 0;

    /// Fits the rows in view. It moves seldom, since every colour on the screen then changes.
    void follow(const History& history, const Panels& panels, const Layout& layout);
};

/// Draws a stream that has at least one row.
class Plot {
public:
    Plot(Canvas& canvas, const Layout& layout, const Stream& stream, const Panels& panels,
         Levels levels)
        : canvas_{canvas}, layout_{layout}, stream_{stream}, panels_{panels}, levels_{levels} {}

    void draw_spectrum(std::optional<int> peak_column, std::optional<int> cursor_column);
    void draw_frequency_axis();
    void draw_waterfall();
    /// Marks a signal on the frequency axis.
    void mark(FrequencyRange band);

private:
    struct Heights;

    void draw_level_axis(const Heights& heights);
    void draw_bar(int column, double eighths, const Heights& heights);
    void draw_ticks(const Panel& panel, double unit_hz);
    void draw_waterfall_line(int y, const Row& upper, const Row& lower);
    void draw_dividers(int y);
    Cell shade(float upper_db, float lower_db) const;
    Ink ink_of(double db) const;

    Canvas& canvas_;
    const Layout& layout_;
    const Stream& stream_;
    const Panels& panels_;
    const Levels levels_;
};

}  // namespace spectrad::watch
