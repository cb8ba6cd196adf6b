#include "views/pictures/course.h"

#include <fmt/core.h>

#include <utility>

#include "views/pictures/levels.h"
#include "views/pictures/sheet.h"

namespace spectrad::report {
namespace {

class CoursePainter : Sheet {
public:
    CoursePainter(const Figure& figure, const Layout& layout)
        : Sheet{figure, layout},
          box_{layout.labels.left, layout.labels.top + layout.scaled(8), layout.labels.width} {
        box_.height = layout.waterfall.bottom() - layout.scaled(16) - box_.top;
    }

    Canvas paint(const Course& course) && {
        const auto& seconds = figure_.time.seconds;
        const double column_s = seconds.size() / box_.width;
        std::vector<float> means, maxima;
        bool has_gaps = false, varies = false;
        for (int x = 0; x < box_.width; ++x) {
            const double from_s = seconds.low + x * column_s;
            const auto total = course.total({from_s, from_s + column_s});
            means.push_back(total.mean_db());
            maxima.push_back(total.max_db());
            varies = varies || total.max_db() > total.mean_db() + 0.01;
            if (!std::isnan(means.back())) continue;
            has_gaps = true;
            canvas_.fill({box_.left + x, box_.top, 1, box_.height}, gap_colour);
        }
        const auto range = figure_.levels.value_or(course_range(means, maxima));
        axes(range);
        double key_y = box_.top - px(12);
        if (varies) curve(maxima, range, max_colour, "max", key_y += px(26));
        curve(means, range, mean_colour, "mean", key_y += px(26));
        if (has_gaps) key("no data", gap_colour, key_y + px(26));
        canvas_.frame(box_, line_, ink);
        return std::move(canvas_);
    }

private:
    void axes(Extent range) {
        for (const auto& mark :
             plain_ticks(range.low, range.high, ticks_in(box_.height, 60)).marks) {
            const int y = y_in(box_, 1 - share_of(range, mark.value));
            canvas_.fill({box_.left, y, box_.width, line_}, grid_colour);
            canvas_.fill({box_.left - tick_, y, tick_, line_}, ink);
            label_.draw(canvas_, mark.label, {box_.left - px(11), y + .5}, Anchor::end);
        }
        axis_title_.draw_upwards(canvas_, fmt::format("Power ({})", figure_.unit),
                                 {box_.left - px(88), box_.top + box_.height / 2.});

        const auto ticks = figure_.time.ticks(ticks_in(box_.width, 110));
        for (const auto& mark : ticks.marks) {
            const int x = box_.left + static_cast<int>(share_of(figure_.time.seconds, mark.value) *
                                                       (box_.width - 1));
            canvas_.fill({x, box_.top, line_, box_.height}, grid_colour);
            canvas_.fill({x, box_.bottom(), line_, tick_}, ink);
            const auto end = mark.label.find('\n');
            label_.draw(canvas_, mark.label.substr(0, end), {x + .5, box_.bottom() + px(19)},
                        Anchor::middle);
            if (end != std::string::npos)
                Type{px(13), faint_ink}.draw(canvas_, mark.label.substr(end + 1),
                                             {x + .5, box_.bottom() + px(37)}, Anchor::middle);
        }
        axis_title_.draw(canvas_, figure_.time.title_for(ticks),
                         {box_.left + box_.width / 2., box_.bottom() + px(63)}, Anchor::middle);
    }

    void curve(std::span<const float> levels, Extent range, Rgb colour, std::string_view name,
               double key_y) {
        std::vector<std::vector<Point>> runs(1);
        for (int x = 0; x < box_.width; ++x) {
            if (!std::isnan(levels[x]))
                runs.back().push_back({x + .5, (1 - share_of(range, levels[x])) * box_.height});
            else if (!runs.back().empty())
                runs.emplace_back();
        }
        canvas_.stroke(box_, runs, std::max(px(1.5), 1.0), colour);
        key(name, colour, key_y);
    }

    Box box_;
};

}  // namespace

Course::Course(Extent seconds, int cells)
    : from_s_{seconds.low}, cell_s_{std::max(seconds.size(), 1e-6) / cells}, cells_(cells) {}

void Course::add(Extent seconds, float mean_db, float max_db) {
    const auto count = static_cast<int>(cells_.size());
    for (; seconds.high - from_s_ > cell_s_ * (count + 1); cell_s_ *= 2)
        for (int cell = 1; cell < count; ++cell)
            cells_[cell / 2].add(std::exchange(cells_[cell], {}));
    const auto [first, end] =
        cells_under({seconds.low - from_s_, seconds.high - from_s_}, cell_s_, count);
    for (int cell = first; cell < end; ++cell)
        cells_[cell].add(mean_db, max_db, seconds.size() / (end - first));
}

BinTotal Course::total(Extent seconds) const {
    const auto [first, end] = cells_under({seconds.low - from_s_, seconds.high - from_s_}, cell_s_,
                                          static_cast<int>(cells_.size()));
    BinTotal total;
    for (int cell = first; cell < end; ++cell) total.add(cells_[cell]);
    return total;
}

Canvas draw(const Figure& figure, const Layout& layout, const Course& course) {
    return CoursePainter{figure, layout}.paint(course);
}

}  // namespace spectrad::report
