#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/file_descriptor.h"

namespace spectrad::config {
struct Config;
}

namespace spectrad {

/// Where the config comes from, at the start and at each reload.
struct ConfigRecipe {
    std::string file;  ///< Empty for the demo.
    std::vector<std::string> overrides;
    std::shared_ptr<const config::Config> made;  ///< If set, it takes the place of those two.
};

/// What differs for a daemon that a person has started with flags, in a terminal. SIGHUP ends it.
struct Foreground {
    FileDescriptor http_socket;  ///< It listens where the config says.
    /// The first pipeline's rate is a guess, which gives way to one that its radio lists.
    bool rate_is_guessed = false;
    std::function<void()> announce;  ///< Called once the start has succeeded.
};

/// Runs every pipeline until all have ended or SIGTERM or SIGINT comes, and then ends the process.
/// Throws if the start fails.
[[noreturn]] void run_daemon(const ConfigRecipe& recipe, Foreground foreground = {});

}  // namespace spectrad
