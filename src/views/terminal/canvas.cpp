#include "views/terminal/canvas.h"

#include <fmt/core.h>
#include <utf8cpp/utf8.h>

#include <algorithm>
#include <clocale>
#include <cstdlib>
#include <cwchar>

#include "core/text.h"

namespace spectrad::watch {
namespace {

std::string_view variable(const char* name) {
    const char* const value = std::getenv(name);
    return value ? value : "";
}

/// By its name, since SSH passes on that of a locale which a small board seldom has.
bool locale_is_utf8() {
    for (const char* name : {"LC_ALL", "LC_CTYPE", "LANG"})
        if (const auto locale = lower_case(variable(name)); !locale.empty())
            return locale.find("utf-8") != locale.npos || locale.find("utf8") != locale.npos;
    return false;
}

/// Below 1 for what has no cell of its own, such as a mark that reverses the text after it.
int columns_of(char32_t code) {
    static const locale_t utf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    if (!utf8) return -1;
    const locale_t before = ::uselocale(utf8);
    const int columns = ::wcwidth(static_cast<wchar_t>(code));
    ::uselocale(before);
    return columns;
}

/// A glyph for each column. What the terminal might do more with than show is spelt out.
std::u32string glyphs_of(std::string_view text, bool unicode) {
    std::u32string glyphs;
    for (const char32_t code : utf8::utf8to32(printable(text))) {
        const int columns = code < 0x80 ? 1 : unicode ? columns_of(code) : -1;
        if (columns >= 1) glyphs += code;
        if (columns >= 2) glyphs += U'\0';
        if (columns >= 1) continue;
        const auto spelt = fmt::format("\\u{:04x}", static_cast<std::uint32_t>(code));
        glyphs.append(spelt.begin(), spelt.end());
    }
    return glyphs;
}

}  // namespace

Abilities Abilities::from_environment() {
    const auto term = variable("TERM"), depth = variable("COLORTERM");
    // Serial terminals and the kernel's console lack the block characters, and have at most 16
    // colours, which make no even scale.
    const bool basic = term.starts_with("vt") || term == "linux" || term == "ansi";
    const bool direct = depth == "truecolor" || depth == "24bit" || term.ends_with("-direct");
    return {.colours = basic || !variable("NO_COLOR").empty() ? Colours::none
                       : direct                               ? Colours::direct
                                                              : Colours::indexed,
            .unicode = !basic && locale_is_utf8()};
}

Canvas::Canvas(int width, int height, Abilities abilities)
    : width_{width},
      height_{height},
      abilities_{abilities},
      cells_(static_cast<std::size_t>(width) * static_cast<std::size_t>(height)) {}

std::span<Cell> Canvas::line(int y) {
    const auto width = static_cast<std::size_t>(width_);
    return std::span{cells_}.subspan(static_cast<std::size_t>(y) * width, width);
}

std::span<const Cell> Canvas::line(int y) const { return const_cast<Canvas&>(*this).line(y); }

void Canvas::put(int x, int y, Cell cell) {
    if (x < 0 || x >= width_ || y < 0 || y >= height_) return;
    if (abilities_.colours == Colours::none) cell.fore = cell.back = no_ink;
    if (cell.glyph == ' ') cell.fore = no_ink;
    const auto cells = line(y);
    // Half of a wide character cannot stay.
    if (x > 0 && cells[x].glyph == 0 && cell.glyph != 0) cells[x - 1].glyph = ' ';
    if (x + 1 < width_ && cells[x + 1].glyph == 0) cells[x + 1].glyph = ' ';
    cells[x] = cell;
}

int Canvas::write(int x, int y, std::string_view text, Style style, std::optional<int> end) {
    x = std::max(x, 0);
    const int room = std::min(end.value_or(width_), width_) - x;
    if (room <= 0) return x;
    auto glyphs = glyphs_of(text, abilities_.unicode);
    if (std::ssize(glyphs) > room) {
        glyphs.resize(static_cast<std::size_t>(room));
        if (glyphs.back() == 0) glyphs[glyphs.size() - 2] = ' ';
        glyphs.back() = abilities_.either(U'…', '~');
    }
    for (const auto glyph : glyphs) put(x++, y, {glyph, style});
    return x;
}

int Canvas::width_of(std::string_view text) const {
    return static_cast<int>(glyphs_of(text, abilities_.unicode).size());
}

}  // namespace spectrad::watch
