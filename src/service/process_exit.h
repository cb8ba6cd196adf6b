#pragma once

#include <chrono>

namespace spectrad {

/// Ends the process without running destructors or exit handlers: a thread may have been abandoned
/// inside a driver, whose handlers would then hang or crash.
[[noreturn]] void exit_now(int status) noexcept;

/// Ends the process after `delay` whatever its threads are doing, such as writing to a full pipe.
void exit_after(std::chrono::milliseconds delay, int status) noexcept;

/// Makes SIGTERM and SIGINT end the process with status 0, for as long as it has nothing to save.
void exit_on_signals() noexcept;

}  // namespace spectrad
