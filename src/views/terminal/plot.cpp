#include "views/terminal/plot.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "views/terminal/wording.h"
#include "views/ticks.h"

namespace spectrad::watch {
namespace {

constexpr int wide_gutter = 9;

/// As many as can stand apart, and at least one.
std::vector<Tick> ticks_for(const Panel& panel, double unit_hz) {
    const auto [low, high] = panel.band;
    std::vector<Tick> crowded;
    for (int most = std::max(2, panel.columns / 7); most >= 1; --most) {
        auto marks = plain_ticks(low, high, static_cast<unsigned>(most), "", unit_hz).marks;
        if (marks.empty()) break;
        if (marks.size() == 1) return marks;
        const double apart = (marks[1].value - marks[0].value) / panel.column_hz();
        const auto longest = std::max(marks.front().label.size(), marks.back().label.size());
        if (apart >= static_cast<double>(longest) + 3) return marks;
        crowded = {marks[marks.size() / 2]};
    }
    return crowded;
}

}  // namespace

Layout::Layout(int width, int height, bool with_signals)
    : gutter{width >= 50   ? wide_gutter
             : width >= 24 ? 6
                           : 0},
      columns{width - gutter} {
    title.lines = 1;
    status.lines = height >= 2;
    labels.lines = height >= 5;
    keys.lines = height >= 10;
    ruler.lines = height >= 14;
    signals.lines = with_signals && height >= 18 ? std::min(height / 8, 8) : 0;
    const int rest =
        height - 1 - status.lines - labels.lines - keys.lines - ruler.lines - signals.lines;
    waterfall.lines = rest >= 5 ? rest * 11 / 20 : 0;
    spectrum.lines = rest - waterfall.lines;
    int y = 0;
    for (auto* strip : {&title, &status, &spectrum, &ruler, &labels, &waterfall, &signals, &keys}) {
        strip->top = y;
        y = strip->end();
    }
}

void Levels::follow(const History& history, const Panels& panels, const Layout& layout) {
    const auto in_view =
        std::min<std::size_t>(history.rows().size(), 2 * layout.waterfall.lines + 1);
    double floor_db = HUGE_VAL, top_db = -HUGE_VAL;
    for (std::size_t i = 0; i < in_view; ++i) {
        const auto& columns = history.rows()[i].on(panels);
        if (columns.peak.db == absent) continue;
        floor_db = std::min<double>(floor_db, columns.floor_db);
        top_db = std::max<double>(top_db, columns.peak.db);
    }
    if (top_db < floor_db) floor_db = top_db = -100;
    constexpr double least_span = 20, greatest_span = 140;
    floor_db = std::max(floor_db, top_db - greatest_span);
    top_db = std::max(top_db, floor_db + least_span);
    const auto within = [](double room, double most) { return room >= 0 && room <= most; };
    if (high_db > low_db && within(floor_db - low_db, 12) && within(high_db - top_db, 18)) return;
    low_db = 5 * std::floor((floor_db - 2) / 5);
    high_db = 5 * std::ceil((top_db + 2) / 5);
}

/// The spectrum's vertical scale. The middle of each line is a round level.
struct Plot::Heights {
    Heights(Levels levels, int lines) {
        for (const double step :
             {0.5, 1., 1.5, 2., 2.5, 3., 4., 5., 7.5, 10., 15., 20., 30., 50., 100.}) {
            line_db = step;
            lowest = std::round(levels.low_db / step);
            if (lines_below(levels.high_db) <= lines) return;
        }
        line_db = (levels.high_db - levels.low_db) / lines;
        lowest = levels.low_db / line_db + 0.5;
    }

    double lines_below(double db) const { return db / line_db - lowest + 0.5; }
    double db_at(int line) const { return (lowest + line) * line_db; }

    double line_db = 0, lowest = 0;
};

Ink Plot::ink_of(double db) const {
    // Fewer steps than the map has, so that more neighbours share a colour and its escape code.
    constexpr int steps = 51;
    const double share = (db - levels_.low_db) / (levels_.high_db - levels_.low_db);
    return static_cast<Ink>(std::lround(std::clamp(share, 0.0, 1.0) * steps) * (255 / steps));
}

Cell Plot::shade(float upper_db, float lower_db) const {
    const auto& abilities = canvas_.abilities();
    const auto ink = [&](float db) { return db == absent ? no_ink : ink_of(db); };
    const Ink upper = ink(upper_db), lower = ink(lower_db), both = std::max(upper, lower);
    if (both == no_ink) return {};
    if (abilities.colours == Colours::none) {
        const std::u32string_view ramp = abilities.unicode ? U" ·░▒▓█" : U" .:-=+*#%@";
        return {ramp[static_cast<std::size_t>(both) * ramp.size() / 256]};
    }
    if (!abilities.unicode || upper == lower || std::min(upper, lower) == no_ink)
        return {.back = both};
    return {.glyph = U'▀', .fore = upper, .back = lower};
}

void Plot::draw_dividers(int y) {
    for (const auto& panel : panels_)
        if (panel.first > 0)
            canvas_.put(layout_.gutter + panel.first - 1, y,
                        {canvas_.abilities().either(U'│', '|'), Style::faint});
}

void Plot::draw_level_axis(const Heights& heights) {
    const auto strip = layout_.spectrum;
    const int x = layout_.gutter - 1;
    const auto& abilities = canvas_.abilities();
    const bool with_unit = strip.lines > 2 && canvas_.width_of(stream_.axis.unit) <= x;
    for (int line = 0; line < strip.lines; ++line) {
        const int y = strip.end() - 1 - line;
        const double db = heights.db_at(line);
        const bool is_unit = with_unit && y == strip.top;
        const bool labelled =
            !is_unit && (strip.lines < 4 || std::lround(heights.lowest + line) % 2 == 0);
        const auto label = is_unit    ? std::string{stream_.axis.unit}
                           : labelled ? fmt::format("{:.0f}", db + 0.0)
                                      : "";
        // The legend of the waterfall.
        if (layout_.gutter == wide_gutter && canvas_.width_of(label) < x - 2)
            for (const int column : {0, 1})
                canvas_.put(column, y,
                            shade(static_cast<float>(db + heights.line_db / 4),
                                  static_cast<float>(db - heights.line_db / 4)));
        canvas_.write(x - canvas_.width_of(label), y, label, Style::plain, x);
        canvas_.put(
            x, y,
            {labelled ? abilities.either(U'┤', '+') : abilities.either(U'│', '|'), Style::faint});
    }
}

void Plot::draw_bar(int column, double eighths, const Heights& heights) {
    const std::u32string_view tops = canvas_.abilities().unicode ? U" ▁▂▃▄▅▆▇█" : U" __..::##";
    constexpr Ink darkest_legible = 80;
    for (int line = 0; line < layout_.spectrum.lines; ++line) {
        const auto filled = static_cast<std::size_t>(std::clamp(eighths - 8 * line, 0.0, 8.0));
        canvas_.put(layout_.gutter + column, layout_.spectrum.end() - 1 - line,
                    {.glyph = tops[filled],
                     .fore = std::max(darkest_legible, ink_of(heights.db_at(line))),
                     .back = backdrop});
    }
}

void Plot::draw_spectrum(std::optional<int> peak_column, std::optional<int> cursor_column) {
    const auto strip = layout_.spectrum;
    if (strip.lines == 0) return;
    const Heights heights{levels_, strip.lines};
    if (layout_.gutter > 0) draw_level_axis(heights);
    const auto& levels = stream_.history.rows().front().on(panels_).db;
    const auto& abilities = canvas_.abilities();
    for (int column = 0; column < std::ssize(levels); ++column) {
        const float db = levels[static_cast<std::size_t>(column)];
        const double eighths =
            db == absent ? 0 : std::max(1.0, std::round(8 * heights.lines_below(db)));
        draw_bar(column, eighths, heights);
        const int above = strip.end() - 1 - static_cast<int>(std::ceil(eighths / 8));
        const auto put = [&](int y, char32_t glyph) {
            canvas_.put(layout_.gutter + column, y,
                        {.glyph = glyph, .fore = 255, .back = backdrop});
        };
        if (column == cursor_column)
            for (int y = strip.top; y <= above; ++y) put(y, abilities.either(U'╎', '|'));
        if (column == peak_column && above >= strip.top) put(above, abilities.either(U'▼', 'v'));
    }
    for (int y = strip.top; y < strip.end(); ++y) draw_dividers(y);
}

void Plot::draw_ticks(const Panel& panel, double unit_hz) {
    const int left = layout_.gutter + panel.first, right = left + panel.columns;
    int free_from = left;
    for (const auto& tick : ticks_for(panel, unit_hz)) {
        const int x = layout_.gutter + panel.column_of(tick.value);
        const int length = static_cast<int>(tick.label.size());
        if (layout_.ruler.lines > 0)
            canvas_.put(x, layout_.ruler.top,
                        {canvas_.abilities().either(U'┬', '+'), Style::faint});
        const int start = std::min(std::max(x - length / 2, left), right - length);
        if (start >= free_from)
            free_from = canvas_.write(start, layout_.labels.top, tick.label) + 1;
    }
}

void Plot::draw_frequency_axis() {
    if (layout_.labels.lines == 0 || panels_.empty()) return;
    const auto& abilities = canvas_.abilities();
    if (const int y = layout_.ruler.top; layout_.ruler.lines > 0) {
        for (int x = layout_.gutter; x < canvas_.width(); ++x)
            canvas_.put(x, y, {abilities.either(U'─', '-'), Style::faint});
        canvas_.put(layout_.gutter - 1, y, {abilities.either(U'└', '+'), Style::faint});
        draw_dividers(y);
    }
    const auto unit = FrequencyUnit::for_up_to(
        std::max(-panels_.front().band.start_hz, panels_.back().band.stop_hz));
    if (layout_.gutter > 0)
        canvas_.write(layout_.gutter - 2 - canvas_.width_of(unit.name), layout_.labels.top,
                      unit.name);
    for (const auto& panel : panels_) draw_ticks(panel, unit.hz);
    draw_dividers(layout_.labels.top);
}

void Plot::mark(FrequencyRange band) {
    if (layout_.ruler.lines == 0) return;
    for (const auto& panel : panels_) {
        if (band.stop_hz < panel.band.start_hz || band.start_hz > panel.band.stop_hz) continue;
        for (int column = panel.column_of(band.start_hz); column <= panel.column_of(band.stop_hz);
             ++column)
            canvas_.put(layout_.gutter + column, layout_.ruler.top,
                        {canvas_.abilities().either(U'▲', '^'), Style::bold});
    }
}

void Plot::draw_waterfall_line(int y, const Row& upper, const Row& lower) {
    const auto &above = upper.on(panels_).db, &below = lower.on(panels_).db;
    for (std::size_t column = 0; column < above.size(); ++column)
        canvas_.put(layout_.gutter + static_cast<int>(column), y,
                    shade(above[column], below[column]));
    draw_dividers(y);
    if (upper.after_gap() || lower.after_gap())
        canvas_.put(layout_.gutter - 1, y, {'!', Style::alarm});
}

/// Two rows make a line, and always the same two, so that a line never changes as it moves down.
void Plot::draw_waterfall() {
    const auto strip = canvas_.scrolling = layout_.waterfall;
    const auto& rows = stream_.history.rows();
    const auto newest = stream_.history.rows_made() - 1;
    for (int line = 0; line < strip.lines; ++line) {
        const auto lower =
            2 * static_cast<std::size_t>(line) + static_cast<std::size_t>(newest % 2);
        if (lower >= rows.size()) break;
        draw_waterfall_line(strip.top + line, rows[lower == 0 ? 0 : lower - 1], rows[lower]);
        const std::uint64_t label_every = strip.lines < 6 ? 2 : 3;
        if (layout_.gutter == 0 || (newest - lower) / 2 % label_every != 0) continue;
        const auto time = clock_text(rows[lower].time_ns());
        canvas_.write(0, strip.top + line, time.substr(layout_.gutter == wide_gutter ? 0 : 3),
                      Style::faint);
    }
}

}  // namespace spectrad::watch
