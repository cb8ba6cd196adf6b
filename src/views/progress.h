#pragma once

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <optional>
#include <string>

#include "core/text.h"

namespace spectrad {

/// Shows on stderr what a slow command is doing: on a terminal as one line that is rewritten and
/// in the end wiped, elsewhere as a line for each step.
class Progress {
public:
    Progress() = default;
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress() {
        if (on_terminal_) std::fputs(wipe, stderr);
    }

    void show(const std::string& step, std::optional<double> fraction = std::nullopt) {
        const int filled = fraction && on_terminal_ ? static_cast<int>(*fraction * width) : -1;
        if (step == step_ && filled == filled_) return;
        step_ = step;
        filled_ = filled;
        const auto bar =
            filled < 0 ? "" : fmt::format("[{:<{}}] ", std::string(filled, '#'), width);
        const auto line = on_terminal_ ? fmt::format("{}{}{:.55}", wipe, bar, printable(step))
                                       : printable(step) + '\n';
        std::fputs(line.c_str(), stderr);
    }

private:
    static constexpr auto wipe = "\r\x1b[K";
    static constexpr int width = 20;

    bool on_terminal_ = ::isatty(STDERR_FILENO) != 0;
    std::string step_;
    int filled_ = -1;
};

}  // namespace spectrad
