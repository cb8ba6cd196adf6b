#pragma once

#include <algorithm>

#include "core/clock.h"
#include "views/progress.h"

namespace spectrad::analyze {

/// Progress that a short job never shows, and that a long one fills no log with.
class Meter {
public:
    /// `describe()` gives the words for the step. `fraction` is unset if the end is not known.
    template <class Describe>
    void show(std::optional<double> fraction, Describe describe) {
        using namespace std::chrono_literals;
        const auto now = SteadyClock::now();
        if (now < due_) return;
        const int percent = static_cast<int>(std::clamp(fraction.value_or(0), 0., 1.) * 100);
        if (!on_terminal_ && fraction && percent / 10 == tenths_) return;
        tenths_ = percent / 10;
        due_ = now + (on_terminal_ ? 100ms : fraction ? 1s : 10s);
        if (!progress_) progress_.emplace();
        if (fraction)
            progress_->show(fmt::format("{}% {}", percent, describe()), percent / 100.0);
        else
            progress_->show(describe());
    }

    /// Frees the terminal's line for a message.
    void wipe() { progress_.reset(); }

private:
    bool on_terminal_ = ::isatty(STDERR_FILENO) != 0;
    SteadyClock::time_point due_ = SteadyClock::now() + std::chrono::milliseconds{500};
    int tenths_ = -1;
    std::optional<Progress> progress_;
};

}  // namespace spectrad::analyze
