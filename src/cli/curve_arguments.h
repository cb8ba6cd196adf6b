#pragma once

#include "cli/command.h"
#include "core/errors.h"
#include "formats/curve_keys.h"

namespace spectrad::cli {

/// What a command takes to reach a daemon that uses CURVE.
struct CurveArguments {
    std::string secret_key, server_key;

    std::vector<Argument> declare_after(std::vector<Argument> others) {
        others.push_back({"--secret-key", "For CURVE: your .key_secret file", &secret_key, "FILE"});
        others.push_back(
            {"--server-key", "For CURVE: the daemon's .key file", &server_key, "FILE"});
        return others;
    }

    std::optional<CurveSettings> read() const {
        if (secret_key.empty() != server_key.empty())
            throw InputError{"CURVE needs both --secret-key and --server-key"};
        if (secret_key.empty()) return std::nullopt;
        return CurveSettings{read_key_pair(secret_key), read_public_key(server_key)};
    }
};

}  // namespace spectrad::cli
