#pragma once

#include <pthread.h>

#include <csignal>
#include <functional>
#include <thread>

namespace spectrad {

/// Runs work that may block on a thread of its own. It is never joined, since a driver may keep it.
inline void in_background(const char* thread_name, std::function<void()> work) {
    std::thread{[thread_name, work = std::move(work)] {
        pthread_setname_np(pthread_self(), thread_name);
        work();
    }}.detach();
}

/// For a thread that writes. A closed pipe, or a limit on a file's size, is then an error and not
/// the end of the process.
inline void block_signals() {
    sigset_t all;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_BLOCK, &all, nullptr);
}

}  // namespace spectrad
