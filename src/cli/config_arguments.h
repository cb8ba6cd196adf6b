#pragma once

#include "cli/command.h"

namespace spectrad::cli {

/// What `run` and `check` both take.
struct ConfigArguments {
    std::string file;
    std::vector<std::string> overrides;

    std::vector<Argument> declare(std::string file_help, bool file_required) {
        return {
            {"CONFIG", std::move(file_help), &file, "", file_required},
            {"--set", "Override a key, as in pipelines.0.fft.size=4096", &overrides, "KEY=VALUE"}};
    }
};

}  // namespace spectrad::cli
