#pragma once

#include "views/pictures/figure.h"
#include "views/pictures/type.h"

namespace spectrad::report {

inline constexpr Rgb paper{255, 255, 255}, ink{32, 33, 36}, faint_ink{90, 94, 100};
inline constexpr Rgb grid_colour{228, 230, 233}, gap_colour{208, 208, 208};
inline constexpr Rgb mean_colour{21, 82, 161}, max_colour{232, 132, 44};

/// What every picture starts from: paper with the figure's captions, and type and lines to scale.
class Sheet {
protected:
    Sheet(const Figure& figure, const Layout& layout)
        : figure_{figure},
          layout_{layout},
          canvas_{layout.width, layout.height, paper},
          label_{16 * layout.zoom, ink},
          axis_title_{18 * layout.zoom, ink},
          line_{layout.scaled(1)},
          tick_{layout.scaled(6)} {
        const double left = layout_.spectrum.left, room = layout_.width - left - px(20);
        const Type caption{px(16), faint_ink};
        Type{px(26), ink}.draw_within(canvas_, figure_.title, {left, px(34)}, room);
        caption.draw_within(canvas_, figure_.facts, {left, px(68)}, room);
        caption.draw_within(canvas_, figure_.settings, {left, px(92)}, room);
        if (figure_.notes.empty()) return;
        caption.draw_within(canvas_, "Note: " + figure_.notes, {left, layout_.height - px(20)},
                            room);
    }

    double px(double pixels) const { return pixels * layout_.zoom; }
    unsigned ticks_in(int pixels, double apart) const {
        return std::max(2U, static_cast<unsigned>(pixels / px(apart)));
    }
    static double share_of(Extent range, double value) {
        return (value - range.low) / range.size();
    }
    static int y_in(const Box& box, double share) {
        return box.top + std::clamp(static_cast<int>(share * box.height), 0, box.height - 1);
    }

    /// Tells what a colour stands for, in the right margin.
    void key(std::string_view name, Rgb colour, double y) {
        const Box line{layout_.legend.left, static_cast<int>(y), layout_.legend.width,
                       layout_.scaled(3)};
        canvas_.fill(line, colour);
        label_.draw(canvas_, name, {line.right() + px(10), y + px(1)});
    }

    const Figure& figure_;
    const Layout& layout_;
    Canvas canvas_;
    Type label_, axis_title_;
    int line_, tick_;
};

}  // namespace spectrad::report
