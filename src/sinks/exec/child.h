#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace spectrad::exec {

/// The file that a program's name stands for: by PATH, or from `folder` if it has a slash. Throws
/// InputError.
std::filesystem::path find_program(const std::string& name, const std::filesystem::path& folder);

/// A running command, with all that it starts in its process group. No call waits for it.
class Child {
public:
    /// Of the daemon's descriptors it gets only standard output and error. Throws.
    Child(std::vector<std::string> words, const std::filesystem::path& folder,
          std::string_view input);

    void signal(int number) const;
    /// Once the command has ended, kills what it left behind and reaps them all.
    bool is_gone();
    /// For one that is gone, such as "exited with status 1". None for status 0.
    const std::optional<std::string>& failure() const { return failure_; }

private:
    pid_t id_ = 0;
    bool ended_ = false;
    std::optional<std::string> failure_;
};

}  // namespace spectrad::exec
