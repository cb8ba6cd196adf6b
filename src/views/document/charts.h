#pragma once

#include "views/document/html.h"
#include "views/pictures/figure.h"

// Charts that stretch to any width, while their type keeps its size.

namespace spectrad::report {

/// The cells that a document's waterfall should have.
inline constexpr int chart_columns = 900, chart_lines = 480;

/// With the figure's time, unit, levels and labels.
Html waterfall_chart(const Figure& figure, const Waterfall& waterfall);

struct Line {
    std::string_view name, colour;
    std::span<const float> levels;  ///< For each column of the scale; NaN where there is none.
    bool dashed = false;
};
Html level_chart(const Figure& figure, const FrequencyScale& scale, std::span<const Line> lines);

/// A share of time, over some frequencies, seconds or hours.
struct Bar {
    Extent place;
    std::optional<double> share;  ///< None if it was not observed.
};
Html bars_by_frequency(const FrequencyScale& scale, const std::vector<Bar>& bars);
Html bars_by_time(const TimeAxis& time, std::vector<Bar> bars);
Html bars_by_hour(std::vector<Bar> bars);

/// "0%", "0.28%", "100%".
std::string percent(double share);
/// A cell of the table "hours", which is darker for a greater share, and the key to them.
Html shade(std::optional<double> share);
Html key_to_shades();

}  // namespace spectrad::report
