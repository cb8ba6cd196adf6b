#include "views/pictures/figure.h"

#include <fmt/core.h>

#include "views/pictures/band_labels.h"
#include "views/pictures/levels.h"
#include "views/pictures/sheet.h"

namespace spectrad::report {
namespace {

/// A spectrum reduced to columns, by maximum.
struct Trace {
    std::vector<float> levels;
    std::vector<double> x;      ///< Of the centre of the bin that gave each level.
    std::vector<bool> covered;  ///< A wide bin covers columns that hold no centre.

    Trace(const Overall& overall, const FrequencyScale& scale, float (BinTotal::*level_of)() const)
        : levels(scale.columns(), blank), x(scale.columns()), covered(scale.columns()) {
        for (const auto& entry : overall.bands()) {
            scale.place(entry.first, [&](std::uint32_t bin, double centre, int first, int end) {
                const float level = (entry.second.bins[bin].*level_of)();
                if (std::isnan(level)) return;
                std::fill(covered.begin() + first, covered.begin() + end, true);
                const auto column = static_cast<int>(std::clamp<double>(centre, first, end - 1));
                if (level <= levels[column]) return;
                levels[column] = level;
                x[column] = centre;
            });
        }
    }
};

class Painter : Sheet {
public:
    Painter(const Figure& figure, const Layout& layout, const Waterfall& waterfall)
        : Sheet{figure, layout}, waterfall_{waterfall}, panels_{waterfall.scale().panels()} {}

    Canvas paint(const Overall& overall) && {
        const auto colours =
            figure_.levels.value_or(colour_range(waterfall_.cells(), figure_.relative ? 1 : 20));
        band_labels();
        frequency_axis();
        spectrum(overall);
        const bool has_gaps = cells(colours);
        time_axis();
        left_title(layout_.spectrum, fmt::format("Level ({})", figure_.unit));
        legend(colours, has_gaps);
        return std::move(canvas_);
    }

private:
    static Box part_of(const Box& box, const Panel& panel) {
        return {box.left + panel.first, box.top, panel.columns, box.height};
    }

    void band_labels() {
        constexpr std::array<Rgb, 2> tints{{{237, 246, 241}, {244, 240, 249}}};
        constexpr std::array<Rgb, 2> shades{{{24, 121, 78}, {112, 72, 168}}};
        const auto &strip = layout_.labels, &plot = layout_.spectrum;
        const auto width = [&](std::string_view text) {
            return Type{px(14), ink}.width(text) + px(12);
        };
        std::size_t turn = 0;
        for (const auto& label :
             place_labels(figure_.labels, panels_, Layout::label_lanes, width)) {
            const auto tone = turn++ % shades.size();
            const int lane = strip.height / Layout::label_lanes;
            const int base = strip.bottom() - label.lane * lane - layout_.scaled(6);
            const int left = plot.left + label.first;
            canvas_.fill({left, plot.top, label.columns, plot.height}, tints[tone]);
            canvas_.fill({left, base, label.columns, layout_.scaled(3)}, shades[tone]);
            if (label.text.empty()) continue;
            Type{px(14), shades[tone]}.draw_within(
                canvas_, label.text, {plot.left + label.room.low + px(6), base - px(10)},
                label.room.size() - px(11));
        }
    }

    /// As many as have room for their labels. All panels share the unit of the farthest from 0.
    Ticks frequency_marks(const Panel& panel) const {
        const auto unit = FrequencyUnit::for_up_to(
            std::max(-panels_.front().band.start_hz, panels_.back().band.stop_hz));
        const auto ticks_for = [&](unsigned most) {
            return plain_ticks(panel.band.start_hz, panel.band.stop_hz, most, unit.name, unit.hz);
        };
        unsigned most = std::max(ticks_in(panel.columns, 60), 5U);
        // One mark alone would show no scale.
        while (crowded(panel, ticks_for(most).marks) && most > 1 &&
               ticks_for(most - 1).marks.size() > 1)
            --most;
        return ticks_for(most);
    }

    bool crowded(const Panel& panel, const std::vector<Tick>& marks) const {
        if (marks.size() < 2) return false;
        const double widest =
            std::max(label_.width(marks.front().label), label_.width(marks.back().label));
        return panel.x(marks[1].value) - panel.x(marks[0].value) < widest + px(20);
    }

    void frequency_axis() {
        const auto &upper = layout_.spectrum, &lower = layout_.waterfall;
        std::string unit;
        double taken_to = 0;
        for (const auto& panel : panels_) {
            const auto ticks = frequency_marks(panel);
            unit = ticks.unit;
            for (const auto& mark : ticks.marks) {
                const int x = upper.left + panel.column_of(mark.value);
                canvas_.fill({x, upper.top, line_, upper.height}, grid_colour);
                const double half = label_.width(mark.label) / 2;
                const bool has_room = x - half > taken_to;
                if (has_room) taken_to = x + half + px(8);
                for (const int y : {upper.bottom(), lower.bottom()}) {
                    canvas_.fill({x, y, line_, tick_}, ink);
                    if (has_room)
                        label_.draw(canvas_, mark.label, {x + .5, y + px(19)}, Anchor::middle);
                }
            }
        }
        axis_title_.draw(canvas_, fmt::format("{} ({})", figure_.frequency_title, unit),
                         {lower.left + lower.width / 2., lower.bottom() + px(47)}, Anchor::middle);
    }

    void left_tick(const Box& box, int y, std::string_view label) {
        canvas_.fill({box.left - tick_, y, tick_, line_}, ink);
        const auto end = label.find('\n');
        const double x = box.left - px(11);
        label_.draw(canvas_, label.substr(0, end), {x, y + .5}, Anchor::end);
        const double width =
            std::max(label_.width(label.substr(0, end)), figure_.time.clock ? px(76) : 0);
        titles_x_ = std::max(px(12), std::min(titles_x_, x - width - px(24)));
        if (end != std::string_view::npos)
            Type{px(13), faint_ink}.draw(canvas_, label.substr(end + 1), {x, y + px(17)},
                                         Anchor::end);
    }

    void left_title(const Box& box, std::string_view title) {
        axis_title_.draw_upwards(canvas_, title, {titles_x_, box.top + box.height / 2.});
    }

    void spectrum(const Overall& overall) {
        const auto& box = layout_.spectrum;
        const Trace mean{overall, waterfall_.scale(), &BinTotal::mean_db};
        const Trace max{overall, waterfall_.scale(), &BinTotal::max_db};
        const auto range =
            figure_.levels.value_or(figure_.relative ? difference_range(mean.levels)
                                                     : trace_range(mean.levels, max.levels));
        for (const auto& mark :
             plain_ticks(range.low, range.high, ticks_in(box.height, 28)).marks) {
            const int y = y_in(box, 1 - share_of(range, mark.value));
            for (const auto& panel : panels_)
                canvas_.fill({box.left + panel.first, y, panel.columns, line_}, grid_colour);
            left_tick(box, y, mark.label);
        }

        if (!figure_.relative) curve(max, range, max_colour, "max", box.top + px(14));
        curve(mean, range, mean_colour, "mean", box.top + px(40));
        for (const auto& panel : panels_) canvas_.frame(part_of(box, panel), line_, ink);
    }

    void curve(const Trace& trace, Extent range, Rgb colour, std::string_view name, double key_y) {
        const auto& box = layout_.spectrum;
        for (const auto& panel : panels_) {
            std::vector<std::vector<Point>> runs(1);
            for (int column = panel.first; column < panel.end(); ++column) {
                if (!trace.covered[column] && !runs.back().empty()) runs.emplace_back();
                if (trace.levels[column] == blank) continue;
                runs.back().push_back({trace.x[column] - panel.first,
                                       (1 - share_of(range, trace.levels[column])) * box.height});
            }
            canvas_.stroke(part_of(box, panel), runs, std::max(px(1.3), 1.0), colour);
        }
        key(name, colour, key_y);
    }

    /// The rows that fall on each line of pixels: every row is on at least one.
    std::vector<std::pair<int, int>> rows_by_line() const {
        const int height = layout_.waterfall.height, rows = waterfall_.rows();
        const auto line_of = [&](int row) {
            const double time_s = figure_.time.lead_s + row * waterfall_.row_s();
            const double y = std::min(time_s / figure_.time.seconds.size(), 1.) * height;
            return row == 0 ? 0 : row == rows ? height : static_cast<int>(std::lround(y));
        };
        std::vector lines(height, std::pair{rows, 0});
        for (int row = 0; row < rows; ++row) {
            const int first = std::min(line_of(row), height - 1);
            for (int y = first; y < std::max(line_of(row + 1), first + 1); ++y)
                lines[y] = {std::min(lines[y].first, row), row + 1};
        }
        return lines;
    }

    /// Whether any is blank.
    bool cells(Extent colours) {
        const auto& box = layout_.waterfall;
        const auto lines = rows_by_line();
        bool has_gaps = false;
        for (const auto& panel : panels_) {
            for (int y = 0; y < box.height; ++y) {
                for (int x = panel.first; x < panel.end(); ++x) {
                    float level = blank;
                    for (int row = lines[y].first; row < lines[y].second; ++row)
                        level = std::max(level, waterfall_.row(row)[x]);
                    has_gaps = has_gaps || level == blank;
                    canvas_.blend(
                        box.left + x, box.top + y,
                        level == blank ? gap_colour : colour_for(share_of(colours, level)));
                }
            }
            canvas_.frame(part_of(box, panel), line_, ink);
        }
        return has_gaps;
    }

    void time_axis() {
        const auto& box = layout_.waterfall;
        const auto& time = figure_.time;
        const auto ticks = time.ticks(ticks_in(box.height, 46));
        for (const auto& mark : ticks.marks)
            left_tick(box, y_in(box, share_of(time.seconds, mark.value)), mark.label);
        left_title(box, time.title_for(ticks));
    }

    void legend(Extent colours, bool has_gaps) {
        auto bar = layout_.legend;
        if (has_gaps) {
            const Box swatch{bar.left, bar.bottom() - bar.width, bar.width, bar.width};
            canvas_.fill(swatch, gap_colour);
            canvas_.frame(swatch, line_, ink);
            label_.draw(canvas_, "no data", {bar.right() + px(10), swatch.top + bar.width / 2.});
            bar.height -= layout_.scaled(44);
        }
        for (int y = 0; y < bar.height; ++y)
            canvas_.fill({bar.left, bar.top + y, bar.width, 1},
                         colour_for(1 - (y + .5) / bar.height));
        canvas_.frame(bar, line_, ink);
        for (const auto& mark :
             plain_ticks(colours.low, colours.high, ticks_in(bar.height, 46)).marks) {
            const int y = y_in(bar, 1 - share_of(colours, mark.value));
            canvas_.fill({bar.right(), y, tick_, line_}, ink);
            label_.draw(canvas_, mark.label, {bar.right() + px(10), y + .5});
        }
        axis_title_.draw_upwards(canvas_,
                                 fmt::format("{} ({})", figure_.waterfall_title, figure_.unit),
                                 {layout_.width - px(24), bar.top + bar.height / 2.});
    }

    const Waterfall& waterfall_;
    const Panels& panels_;
    double titles_x_ = HUGE_VAL;  ///< Just clear of the widest label on the left.
};

}  // namespace

Layout::Layout(int picture_width, int picture_height, bool with_labels)
    : width{picture_width},
      height{picture_height},
      zoom{std::max(0.65, std::min(width / 1600., height / 1200.))} {
    const int left = scaled(136), top = scaled(118), between = scaled(44);
    const int columns = width - left - scaled(140);
    const int lines = height - top - between - scaled(98);
    labels = {left, top - scaled(8), columns, with_labels ? label_lanes * scaled(25) : 0};
    const int upper = lines * 3 / 10, given_up = std::max(labels.bottom() - top, 0);
    spectrum = {left, top + given_up, columns, upper - given_up};
    waterfall = {left, spectrum.bottom() + between, columns, lines - upper};
    legend = {waterfall.right() + scaled(22), waterfall.top, scaled(20), waterfall.height};
}

int Layout::scaled(double pixels) const { return static_cast<int>(std::lround(pixels * zoom)); }

FrequencyScale Layout::frequency_scale(std::vector<FrequencyRange> covered) const {
    return {std::move(covered), waterfall.width, scaled(24)};
}

Canvas draw(const Figure& figure, const Layout& layout, const Overall& overall,
            const Waterfall& waterfall) {
    return Painter{figure, layout, waterfall}.paint(overall);
}

}  // namespace spectrad::report
