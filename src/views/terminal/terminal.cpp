#include "views/terminal/terminal.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <optional>
#include <system_error>

#include "core/clock.h"

namespace spectrad::watch {
namespace {

// The alternate screen, no cursor, no wrapping; and back. CAN ends a sequence that was cut short.
constexpr std::string_view entry_codes = "\x1b[?1049h\x1b[?25l\x1b[?7l";
constexpr std::string_view exit_codes =
    "\x18\x1b[0m\x1b[r\x1b[2J\x1b[H\x1b[?7h\x1b[?25h\x1b[?1049l";

/// None if keys do not come from a terminal. It is here for the handler of a crash to reach.
std::optional<termios> modes_before;

constexpr std::array crashes{SIGABRT, SIGSEGV, SIGBUS};

sigset_t set_of(std::initializer_list<int> numbers) {
    sigset_t set;
    sigemptyset(&set);
    for (const int number : numbers) sigaddset(&set, number);
    return set;
}

void mask(int how, const sigset_t& set) { ::pthread_sigmask(how, &set, nullptr); }

/// A terminal that is not our controlling one has no foreground.
bool in_foreground() {
    const auto group = ::tcgetpgrp(STDOUT_FILENO);
    return group < 0 || group == ::getpgrp();
}

/// The flag is shared with the shell, so it is set only for the one call.
ssize_t write_without_waiting(std::string_view text) {
    const int flags = ::fcntl(STDOUT_FILENO, F_GETFL);
    ::fcntl(STDOUT_FILENO, F_SETFL, flags | O_NONBLOCK);
    const auto written = ::write(STDOUT_FILENO, text.data(), text.size());
    const int error = errno;
    ::fcntl(STDOUT_FILENO, F_SETFL, flags);
    return written < 0 && (error == EAGAIN || error == EINTR) ? 0 : written;
}

void restore_modes() {
    if (modes_before && in_foreground()) ::tcsetattr(STDIN_FILENO, TCSANOW, &*modes_before);
}

/// ZeroMQ aborts when it runs out of memory, and no destructor runs then.
void on_crash(int number) {
    restore_modes();
    write_without_waiting(exit_codes);
    std::signal(number, SIG_DFL);
    std::raise(number);
}

}  // namespace

bool Terminal::is_at_hand() {
    const char* const term = std::getenv("TERM");
    return ::isatty(STDOUT_FILENO) && in_foreground() && term && *term &&
           std::string_view{term} != "dumb";
}

Terminal::Size Terminal::size() {
    winsize size{};
    ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    if (size.ws_col == 0 || size.ws_row == 0) return {80, 24};  // A serial line does not know.
    return {std::min<int>(size.ws_col, 1000), std::min<int>(size.ws_row, 300)};
}

Terminal::Terminal() {
    const auto set = set_of({SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGCONT, SIGWINCH});
    signals_ = FileDescriptor{::signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC)};
    if (!signals_) throw std::system_error{errno, std::generic_category(), "cannot take signals"};
    mask(SIG_BLOCK, set);
}

Terminal::~Terminal() {
    leave();
    mask(SIG_UNBLOCK, set_of({SIGINT, SIGTERM}));
}

void Terminal::enter() {
    if (termios modes{}; ::tcgetattr(STDIN_FILENO, &modes) == 0) {
        if (!entered_) modes_before = modes;
        modes.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
        modes.c_cc[VMIN] = modes.c_cc[VTIME] = 0;  // So that reading never waits.
        ::tcsetattr(STDIN_FILENO, TCSANOW, &modes);
    }
    entered_ = true;
    for (const int number : crashes) std::signal(number, on_crash);
    unsent_ += entry_codes;
}

void Terminal::leave() noexcept {
    if (!entered_) return;
    entered_ = false;
    for (const int number : crashes) std::signal(number, SIG_DFL);
    restore_modes();
    // What a slow terminal has yet to show would only keep these codes from it.
    if (!unsent_.empty() && in_foreground()) ::tcflush(STDOUT_FILENO, TCOFLUSH);
    unsent_ = exit_codes;
    const auto deadline = SteadyClock::now() + std::chrono::seconds{1};
    while (flush() && !unsent_.empty() && SteadyClock::now() < deadline) {
        pollfd output{STDOUT_FILENO, POLLOUT, 0};
        ::poll(&output, 1, 100);
    }
    unsent_.clear();
}

void Terminal::suspend() {
    leave();
    mask(SIG_UNBLOCK, set_of({SIGTSTP}));
    std::raise(SIGTSTP);
    mask(SIG_BLOCK, set_of({SIGTSTP}));
}

void Terminal::take_signals(News& news) {
    for (signalfd_siginfo signal{}; ::read(signals_.get(), &signal, sizeof signal) > 0;) {
        switch (signal.ssi_signo) {
            case SIGTSTP: suspend(); break;
            case SIGWINCH: news.wiped = true; break;
            case SIGCONT:
                // After SIGSTOP, which gave us no chance to leave, the shell has set its own modes.
                if (entered_ && in_foreground()) enter();
                news.wiped = true;
                break;
            default: news.quit = true;
        }
    }
}

Terminal::News Terminal::tend() {
    News news;
    take_signals(news);
    if (news.quit) return news;
    // After `bg` we go on receiving, and draw again on `fg`.
    if (!in_foreground()) {
        leave();
    } else if (!entered_) {
        enter();
        news.wiped = true;
    }
    if (pollfd input{keyboard(), POLLIN, 0}; ::poll(&input, 1, 0) > 0) {
        std::array<char, 256> bytes{};
        const auto count = ::read(input.fd, bytes.data(), bytes.size());
        if (count > 0) news.keys.assign(bytes.data(), static_cast<std::size_t>(count));
        news.quit = (input.revents & POLLHUP) != 0;
    }
    news.quit = !flush() || news.quit;
    return news;
}

void Terminal::send(std::string text) {
    unsent_ = std::move(text);
    flush();
}

bool Terminal::flush() noexcept {
    if (unsent_.empty()) return true;
    const auto written = write_without_waiting(unsent_);
    if (written > 0) unsent_.erase(0, static_cast<std::size_t>(written));
    return written >= 0;
}

int Terminal::keyboard() const { return entered_ && modes_before ? STDIN_FILENO : -1; }

int Terminal::blocked_output() const { return unsent_.empty() ? -1 : STDOUT_FILENO; }

}  // namespace spectrad::watch
