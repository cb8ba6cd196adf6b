#include "sinks/exec/child.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "core/errors.h"
#include "core/file_descriptor.h"
#include "core/text.h"

namespace spectrad::exec {
namespace {

/// A pipe takes this little at once, so nothing waits for a command that does not read it.
FileDescriptor pipe_with(std::string_view input) {
    std::array ends{-1, -1};
    const bool made = ::pipe2(ends.data(), O_CLOEXEC) == 0;
    FileDescriptor reading{ends[0]};
    const FileDescriptor writing{ends[1]};
    if (!made || ::fcntl(ends[1], F_SETFL, O_NONBLOCK) != 0 ||
        ::write(ends[1], input.data(), input.size()) != std::ssize(input))
        throw std::runtime_error{"cannot be given its input: " + error_text(errno)};
    return reading;
}

/// Without what would let a child speak to systemd in the daemon's name, or take its socket.
std::vector<char*> environment_for_child() {
    constexpr std::array own{
        "NOTIFY_SOCKET=", "WATCHDOG_USEC=", "WATCHDOG_PID=", "SPECTRAD_RELOAD_SOCKET="};
    std::vector<char*> kept;
    for (char** entry = environ; *entry; ++entry)
        if (std::ranges::none_of(
                own, [&](const char* name) { return std::string_view{*entry}.starts_with(name); }))
            kept.push_back(*entry);
    kept.push_back(nullptr);
    return kept;
}

bool is_program(const std::filesystem::path& file) {
    std::error_code ignored;
    return ::access(file.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(file, ignored);
}

}  // namespace

std::filesystem::path find_program(const std::string& name, const std::filesystem::path& folder) {
    if (name.find('/') != std::string::npos) {
        auto file = folder / name;
        if (is_program(file)) return file;
        const auto cause =
            ::access(file.c_str(), F_OK) == 0 ? "it is not an executable file" : error_text(errno);
        throw InputError{
            fmt::format("cannot run {}: {}", printable(file.lexically_normal().string()), cause)};
    }
    const char* const path = std::getenv("PATH");
    for (std::string_view rest = path ? path : "/usr/bin:/bin"; !rest.empty();) {
        const auto entry = rest.substr(0, rest.find(':'));
        rest.remove_prefix(std::min(rest.size(), entry.size() + 1));
        if (auto file = folder / entry / name; is_program(file)) return file;
    }
    throw InputError{fmt::format(
        "there is no program '{0}' on the PATH{1}", printable(name),
        is_program(folder / name) ? "; for the one beside the config, begin it with ./" : "")};
}

Child::Child(std::vector<std::string> words, const std::filesystem::path& folder,
             std::string_view input) {
    const auto program = find_program(words.front(), folder);
    const auto reading = pipe_with(input);
    std::vector<char*> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](auto& word) { return word.data(); });
    const auto environment = environment_for_child();

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, reading.get(), STDIN_FILENO);
    // Drivers and libraries open radios and sockets without O_CLOEXEC.
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    posix_spawn_file_actions_addchdir_np(&files, folder.c_str());

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);

    const int error = ::posix_spawn(&id_, program.c_str(), &files, &attributes, arguments.data(),
                                    environment.data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    if (error)
        throw std::runtime_error{"cannot be started: " + error_text(error) +
                                 (error == ENOEXEC ? "; a script needs a first line with #!" : "")};
    constexpr int courtesy = 5;  // The radio cannot wait, and a command can.
    ::setpriority(PRIO_PGRP, id_, ::getpriority(PRIO_PROCESS, 0) + courtesy);
}

void Child::signal(int number) const {
    if (!ended_) ::kill(-id_, number);
}

bool Child::is_gone() {
    if (!ended_) {
        // It is not reaped yet, so that its group's id cannot be another's by the time of the kill.
        siginfo_t info{};
        if (::waitid(P_PID, id_, &info, WEXITED | WNOHANG | WNOWAIT) != 0) return true;
        if (info.si_pid == 0) return false;
        signal(SIGKILL);
        ended_ = true;
        if (info.si_code != CLD_EXITED)
            failure_ = fmt::format("was ended by a signal ({})", ::strsignal(info.si_status));
        else if (info.si_status != 0)
            failure_ = fmt::format("exited with status {}", info.si_status);
    }
    // As a container's first process, the daemon inherits the orphans too.
    pid_t reaped = 0;
    while ((reaped = ::waitpid(-id_, nullptr, WNOHANG)) > 0) continue;
    return reaped < 0;
}

}  // namespace spectrad::exec
