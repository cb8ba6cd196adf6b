#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "engine/gpu/patience.h"

namespace spectrad::gpu {

/// The child writes its lines here, since drivers print on the standard streams.
inline constexpr int answer_descriptor = 3;

struct Command {
    std::string program;
    std::vector<std::string> arguments;  ///< From argv[0] on.
};

/// How to start this very program again, given how many arguments followed its name. Whatever
/// started it, such as an emulator or a dynamic loader, is kept.
Command own_command(std::size_t argument_count);

struct ChildFailure {
    bool hung;
    std::string what;  ///< For example "crashed (Segmentation fault)".
};

/// Runs the command and passes its lines to `wants_more` until that returns false. Anything else
/// that ends the child is a failure. The child and its own children are killed before it returns.
std::optional<ChildFailure> run_child(const Command& command, const Patience& patience,
                                      const std::stop_token& stop,
                                      const std::function<bool(std::string_view)>& wants_more);

/// For the child: closes what it inherited by accident, and sees that it dies with its parent.
void become_child();

}  // namespace spectrad::gpu
