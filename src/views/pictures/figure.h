#pragma once

#include <optional>
#include <string>

#include "formats/band_plan.h"
#include "views/pictures/canvas.h"
#include "views/pictures/overall.h"
#include "views/pictures/time_axis.h"
#include "views/pictures/waterfall.h"

namespace spectrad::report {

/// Where the parts of a picture go. It is known before any data, so that a waterfall can be
/// gathered at the size of its pixels.
struct Layout {
    static constexpr int label_lanes = 2;

    Layout(int picture_width, int picture_height, bool with_labels = false);

    /// A length that suits the default size, scaled to this one.
    int scaled(double pixels) const;
    FrequencyScale frequency_scale(std::vector<FrequencyRange> covered) const;

    int width, height;
    double zoom;
    Box labels, spectrum, waterfall, legend;
};

struct TimeAxis {
    Extent seconds;
    /// From the axis's start to that of the first row's own stretch. Frames overlap, so a row
    /// stands for the middle of its samples; the first and last rows fill what is left over.
    double lead_s = 0;
    std::string title = "Time";
    /// Set if the seconds are a clock's, and not a recording's own.
    std::optional<std::vector<ClockChange>> clock;

    /// What the clock showed at a time of the axis.
    double clock_at(double time_s) const {
        double offset_s = 0;
        for (const auto& change : clock.value_or(std::vector<ClockChange>{}))
            if (time_s >= change.at_s) offset_s = change.offset_s;
        return time_s + offset_s;
    }
    Ticks ticks(unsigned most) const {
        return clock ? clock_ticks(seconds, *clock, most) : elapsed_ticks(seconds, most);
    }
    std::string title_for(const Ticks& ticks) const {
        return ticks.unit.empty() ? title : title + " (" + ticks.unit + ")";
    }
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
    std::span<const BandLabel> labels;  ///< The layout must have room for any.
};

/// The overall spectrum above the waterfall, on one frequency axis.
Canvas draw(const Figure& figure, const Layout& layout, const Overall& overall,
            const Waterfall& waterfall);

}  // namespace spectrad::report
