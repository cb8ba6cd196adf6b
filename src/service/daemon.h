#pragma once

#include "config/config.h"

namespace spectrad {

/// Runs every pipeline until all have ended or SIGTERM or SIGINT comes, and then ends the process.
/// Throws if the start fails.
[[noreturn]] void run_daemon(const config::Config& config);

}  // namespace spectrad
