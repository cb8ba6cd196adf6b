#include "views/terminal/painter.h"

#include <fmt/core.h>
#include <utf8cpp/utf8.h>

#include <algorithm>
#include <array>

#include "views/colour_map.h"

namespace spectrad::watch {
namespace {

/// For a 256-colour terminal. Its nearest colours to the map's would not rise in lightness.
int index_of(Ink ink) {
    constexpr std::array ramp{17, 18, 19, 24, 30, 36, 42, 113, 149, 184, 226};
    return ramp.at(static_cast<std::size_t>(ink) * ramp.size() / 256);
}

std::string code_of(Ink ink, Colours colours) {
    if (ink == no_ink) return "9";
    if (ink == backdrop) return "8;5;233";
    if (colours == Colours::indexed) return fmt::format("8;5;{}", index_of(ink));
    const auto colour = colour_map().at(static_cast<std::size_t>(ink));
    return fmt::format("8;2;{};{};{}", colour.red, colour.green, colour.blue);
}

std::string_view code_of(Style style, Colours colours) {
    switch (style) {
        case Style::faint: return "0;2";
        case Style::bold: return "0;1";
        case Style::alarm: return colours == Colours::none ? "0;1" : "0;1;31";
        case Style::banner: return "0;7";
        default: return "0";
    }
}

/// Writes cells, and keeps track of where the terminal's cursor is and what it writes in.
class Pen {
public:
    Pen(std::string& out, Colours colours) : out_{out}, colours_{colours} {}

    void draw(int x, int y, const Cell& cell) {
        if (y != y_ || x < x_)
            out_ += fmt::format("\x1b[{};{}H", y + 1, x + 1);
        else if (x > x_)
            out_ += fmt::format("\x1b[{}C", x - x_);
        dip(cell);
        utf8::append(cell.glyph, out_);
        x_ = x + 1;
        y_ = y;
    }

    /// Terminals disagree on which characters are wide.
    void lose_place() { y_ = -1; }

    void dip(const Cell& cell) {
        std::string codes;
        if (cell.style != style_) {
            codes = fmt::format(";{}", code_of(style_ = cell.style, colours_));
            fore_ = back_ = "9";
        }
        if (auto fore = code_of(cell.fore, colours_); fore != fore_ && cell.glyph != ' ')
            codes += ";3" + (fore_ = std::move(fore));
        if (auto back = code_of(cell.back, colours_); back != back_)
            codes += ";4" + (back_ = std::move(back));
        if (!codes.empty()) out_ += fmt::format("\x1b[{}m", codes.substr(1));
    }

private:
    std::string& out_;
    const Colours colours_;
    int x_ = 0, y_ = -1;
    Style style_ = Style::plain;
    std::string fore_ = "9", back_ = "9";
};

/// By how many lines to move the strip down so that most of its lines are right already.
int best_scroll(const Canvas& shown, const Canvas& wanted) {
    const auto strip = wanted.scrolling;
    int best = 0, most_right = -1;
    for (int by = 0; strip.lines - by > most_right; ++by) {
        int right = 0;
        for (int y = strip.top + by; y < strip.end(); ++y)
            right += std::ranges::equal(shown.line(y - by), wanted.line(y));
        if (right > most_right) {
            most_right = right;
            best = by;
        }
    }
    return best;
}

/// The terminal moves the waterfall for a few bytes, where drawing it again takes many thousands.
void scroll(std::string& out, Canvas& shown, Strip strip, int by) {
    if (by == 0) return;
    out += fmt::format("\x1b[{0};{1}r\x1b[{0};1H", strip.top + 1, strip.end());
    for (int i = 0; i < by; ++i) out += "\x1bM";
    out += "\x1b[r";
    for (int y = strip.end() - 1; y >= strip.top; --y) {
        if (y - by >= strip.top)
            std::ranges::copy(shown.line(y - by), shown.line(y).begin());
        else
            std::ranges::fill(shown.line(y), Cell{});
    }
}

}  // namespace

std::string Painter::paint(const Canvas& wanted) {
    std::string out;
    if (!shown_ || shown_->width() != wanted.width() || shown_->height() != wanted.height()) {
        shown_.emplace(wanted.width(), wanted.height(), wanted.abilities());
        out = "\x1b[0m\x1b[r\x1b[2J";
    }
    auto& shown = *shown_;
    scroll(out, shown, wanted.scrolling, best_scroll(shown, wanted));
    Pen pen{out, wanted.abilities().colours};
    for (int y = 0; y < wanted.height(); ++y) {
        const auto cells = wanted.line(y);
        for (int x = 0; x < wanted.width(); ++x) {
            if (cells[x].glyph == 0)
                pen.lose_place();
            else if (cells[x] != shown.line(y)[x])
                pen.draw(x, y, cells[x]);
        }
    }
    pen.dip({.glyph = '.'});  // So that the next frame starts in the terminal's own colours.
    shown = wanted;
    return out;
}

}  // namespace spectrad::watch
