#pragma once

#include <sys/types.h>

#include <chrono>
#include <span>
#include <string_view>

namespace spectrad::gpu {

/// What a process and its finished children have used. Zero if /proc does not tell.
std::chrono::milliseconds cpu_time_of_process(pid_t process);

/// What this process's threads have used whose names begin with one of `names`, but for those in
/// `except`.
std::chrono::milliseconds cpu_time_of_threads(std::span<const std::string_view> names,
                                              std::span<const pid_t> except);

}  // namespace spectrad::gpu
