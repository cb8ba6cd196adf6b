#pragma once

#include <string>
#include <vector>

namespace spectrad {

/// Where the config comes from, at the start and at each reload.
struct ConfigRecipe {
    std::string file;  ///< Empty for the demo.
    std::vector<std::string> overrides;
};

/// Runs every pipeline until all have ended or SIGTERM or SIGINT comes, and then ends the process.
/// Throws if the start fails.
[[noreturn]] void run_daemon(const ConfigRecipe& recipe);

}  // namespace spectrad
