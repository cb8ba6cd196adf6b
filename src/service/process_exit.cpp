#include "service/process_exit.h"

#include <sys/time.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "core/log.h"
#include "engine/gpu/crash_record.h"

/// Present only in a build with LeakSanitizer, whose own exit handler would be skipped.
extern "C" [[gnu::weak]] void __lsan_do_leak_check();

namespace spectrad {
namespace {

volatile std::sig_atomic_t status_on_signal = 0;

void leave(int) {
    gpu::leave_in_order();
    log::flush();
    ::_exit(status_on_signal);
}

}  // namespace

void exit_now(int status) noexcept {
    gpu::leave_in_order();
    std::fflush(stdout);
    log::flush();
    if (__lsan_do_leak_check) __lsan_do_leak_check();
    ::_exit(status);
}

void exit_after(std::chrono::milliseconds delay, int status) noexcept {
    status_on_signal = status;
    std::signal(SIGALRM, leave);
    itimerval timer{};
    timer.it_value.tv_sec = static_cast<time_t>(delay.count() / 1000);
    timer.it_value.tv_usec = static_cast<suseconds_t>(delay.count() % 1000 * 1000);
    ::setitimer(ITIMER_REAL, &timer, nullptr);
}

void exit_on_signals() noexcept {
    std::signal(SIGTERM, leave);
    std::signal(SIGINT, leave);
}

}  // namespace spectrad
