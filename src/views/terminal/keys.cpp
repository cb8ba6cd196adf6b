#include "views/terminal/keys.h"

#include <utility>

namespace spectrad::watch {
namespace {

std::optional<Action> action_of(std::string_view key) {
    using enum Action;
    // Escape sequences are given without their first byte.
    static constexpr std::pair<std::string_view, Action> keys[]{{"q", quit},
                                                                {"Q", quit},
                                                                {" ", pause},
                                                                {"+", zoom_in},
                                                                {"=", zoom_in},
                                                                {"[A", zoom_in},
                                                                {"-", zoom_out},
                                                                {"[B", zoom_out},
                                                                {"[D", cursor_left},
                                                                {"h", cursor_left},
                                                                {"[C", cursor_right},
                                                                {"l", cursor_right},
                                                                {"<", pan_left},
                                                                {"[1;2D", pan_left},
                                                                {">", pan_right},
                                                                {"[1;2C", pan_right},
                                                                {"0", reset},
                                                                {"p", next_pipeline},
                                                                {"\t", next_pipeline},
                                                                {"P", previous_pipeline},
                                                                {"[Z", previous_pipeline},
                                                                {"t", next_trace},
                                                                {"s", slower},
                                                                {"f", faster},
                                                                {"?", help},
                                                                {"\f", redraw}};
    for (const auto& [name, action] : keys)
        if (name == key) return action;
    return std::nullopt;
}

}  // namespace

std::optional<Action> KeyReader::take(char byte) {
    constexpr std::size_t longest = 16;
    const bool opened = sequence_.size() == 1, inside = sequence_.size() > 1;
    if (byte == '\x1b') {
        sequence_ = byte;
    } else if (opened && (byte == '[' || byte == 'O')) {
        sequence_ += '[';  // Arrows come with either, by the terminal's mode.
    } else if (inside && byte >= ' ' && byte < '@') {
        if (sequence_.size() < longest) sequence_ += byte;
    } else {
        const auto key = std::exchange(sequence_, {}) + byte;
        return action_of(std::string_view{key}.substr(opened || inside ? 1 : 0));
    }
    return std::nullopt;
}

}  // namespace spectrad::watch
