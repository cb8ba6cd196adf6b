#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace spectrad::watch {

enum class Colours { none, indexed, direct };

/// What a terminal can show.
struct Abilities {
    Colours colours = Colours::none;
    bool unicode = false;

    /// From NO_COLOR, COLORTERM, TERM and the locale's name.
    static Abilities from_environment();

    char32_t either(char32_t fine, char plain) const {
        return unicode ? fine : static_cast<char32_t>(plain);
    }
};

enum class Style : std::uint8_t { plain, faint, bold, alarm, banner };

/// A place in the colour map, from 0 to 255, or one of the two below.
using Ink = std::int16_t;
inline constexpr Ink no_ink = -1, backdrop = 256;

struct Cell {
    char32_t glyph = ' ';  ///< 0 for the right half of a wide character.
    Style style = Style::plain;
    Ink fore = no_ink, back = no_ink;

    bool operator==(const Cell&) const = default;
};

/// Lines of the screen.
struct Strip {
    int top = 0, lines = 0;

    int end() const { return top + lines; }
};

/// A screenful of cells. What is put outside it is left out.
class Canvas {
public:
    Canvas(int width, int height, Abilities abilities);

    void put(int x, int y, Cell cell);
    /// Stops before column `end`, with an ellipsis. Returns the column after the text.
    int write(int x, int y, std::string_view text, Style style = Style::plain,
              std::optional<int> end = std::nullopt);
    /// The columns that write() would take.
    int width_of(std::string_view text) const;

    std::span<Cell> line(int y);
    std::span<const Cell> line(int y) const;
    int width() const { return width_; }
    int height() const { return height_; }
    const Abilities& abilities() const { return abilities_; }

    /// Lines whose content tends to move down from one frame to the next.
    Strip scrolling;

private:
    int width_, height_;
    Abilities abilities_;
    std::vector<Cell> cells_;
};

}  // namespace spectrad::watch
