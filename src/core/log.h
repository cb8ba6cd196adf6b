#pragma once

#include <fmt/core.h>

#include <string_view>
#include <utility>

#include "core/clock.h"

namespace spectrad::log {

enum class Level { info, warning, error };

/// What to begin a line of stderr with: its priority if it goes to systemd's journal, else nothing.
std::string_view journal_priority(Level level) noexcept;

/// Writes one line to stderr, with control characters escaped. Any thread.
void write(Level level, std::string_view message) noexcept;

/// From now on no thread waits for stderr, be it in write(), stdio or iostream. Lines wait in a
/// bounded queue, which drops its oldest and says so. For a command with a live source, before it
/// starts any thread. Other commands and child processes write at once, and lose nothing.
void never_wait();

/// Gives what is queued a moment to be written. For every way out, and safe in a signal handler.
void flush() noexcept;

template <class... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
    write(Level::info, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void warning(fmt::format_string<Args...> format, Args&&... args) {
    write(Level::warning, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void error(fmt::format_string<Args...> format, Args&&... args) {
    write(Level::error, fmt::format(format, std::forward<Args>(args)...));
}

/// Keeps a message that could repeat for months from filling the disk. One thread.
class RateLimit {
public:
    explicit RateLimit(SteadyClock::duration period = std::chrono::minutes{1}) : period_{period} {}

    /// True the first time, and then at most once a period.
    bool allow(SteadyClock::time_point now = SteadyClock::now()) noexcept {
        if (now < next_) return false;
        next_ = now + period_;
        return true;
    }

private:
    SteadyClock::duration period_;
    SteadyClock::time_point next_ = SteadyClock::time_point::min();
};

}  // namespace spectrad::log
