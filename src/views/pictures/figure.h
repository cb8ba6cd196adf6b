#pragma once

#include <optional>
#include <string>

#include "views/pictures/canvas.h"
#include "views/pictures/overall.h"
#include "views/pictures/time_axis.h"
#include "views/pictures/waterfall.h"

namespace spectrad::report {

/// Where the parts of a picture go. It is known before any data, so that a waterfall can be
/// gathered at the size of its pixels.
struct Layout {
    Layout(int picture_width, int picture_height);

    /// A length that suits the default size, scaled to this one.
    int scaled(double pixels) const;
    FrequencyScale frequency_scale(std::vector<FrequencyRange> covered) const;

    int width, height;
    double zoom;
    Box spectrum, waterfall, legend;
};

struct TimeAxis {
    Extent seconds;
    /// From the axis's start to that of the first row's own stretch. Frames overlap, so a row
    /// stands for the middle of its samples; the first and last rows fill what is left over.
    double lead_s = 0;
    std::string title = "Time";
    /// Set if the seconds are a clock's, and not a recording's own.
    std::optional<std::vector<ClockChange>> clock;
};

struct Figure {
    std::string title;
    std::string facts, settings, notes;  ///< A line each.
    std::string frequency_title = "Frequency";
    std::string unit;
    std::string waterfall_title;
    TimeAxis time;
    std::optional<Extent> levels;  ///< Automatic if unset.
    /// The levels are over a reference's. Noise's maximum would dwarf a small difference, so the
    /// spectrum is the mean alone.
    bool relative = false;
};

/// The overall spectrum above the waterfall, on one frequency axis.
Canvas draw(const Figure& figure, const Layout& layout, const Overall& overall,
            const Waterfall& waterfall);

}  // namespace spectrad::report
