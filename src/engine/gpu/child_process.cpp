#include "engine/gpu/child_process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <system_error>
#include <thread>

#include "core/file_descriptor.h"
#include "engine/gpu/cpu_time.h"

namespace spectrad::gpu {
namespace {

using namespace std::chrono_literals;

pid_t spawn(Command command, const FileDescriptor& answers) {
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, answers.get(), answer_descriptor);
    // The parent's stdin may carry samples, and its stdout carries data.
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);

    std::vector<char*> arguments(command.arguments.size() + 1);
    for (std::size_t k = 0; k < command.arguments.size(); ++k)
        arguments[k] = command.arguments[k].data();
    pid_t child = 0;
    const int error = ::posix_spawn(&child, command.program.c_str(), &files, &attributes,
                                    arguments.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    if (error) throw std::system_error{error, std::generic_category(), "cannot start a process"};
    return child;
}

class Child {
public:
    explicit Child(const Command& command) {
        std::array<int, 2> ends{};
        if (::pipe2(ends.data(), O_CLOEXEC) != 0)
            throw std::system_error{errno, std::generic_category(), "cannot make a pipe"};
        answers_ = FileDescriptor{ends[0]};
        // A dup2 onto itself would leave it close-on-exec in older C libraries.
        const FileDescriptor write_end{ends[1]};
        id_ = spawn(command, FileDescriptor{::fcntl(ends[1], F_DUPFD_CLOEXEC, 4)});
    }
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;

    ~Child() {
        ::kill(-id_, SIGKILL);
        ::kill(id_, SIGKILL);
        // One that is stuck inside the kernel's driver cannot die, and is not waited for.
        if (ending(500ms)) ::waitpid(id_, nullptr, 0);
    }

    pid_t id() const { return id_; }

    enum class Heard { something, nothing, end };
    Heard listen(std::string& text) const {
        pollfd watched{answers_.get(), POLLIN, 0};
        if (::poll(&watched, 1, HangDetector::step.count()) <= 0) return Heard::nothing;
        std::array<char, 4096> block{};
        const auto count = ::read(answers_.get(), block.data(), block.size());
        if (count <= 0) return count == 0 ? Heard::end : Heard::nothing;
        text.append(block.data(), count);
        return Heard::something;
    }

    /// How it ended, if it does within `limit`. It is not reaped, so its id stays its own.
    std::optional<std::string> ending(std::chrono::milliseconds limit) const {
        for (auto waited = 0ms;; waited += 2ms) {
            siginfo_t info{};
            if (::waitid(P_PID, id_, &info, WEXITED | WNOHANG | WNOWAIT) != 0) return "ended";
            if (info.si_pid != 0)
                return info.si_code == CLD_EXITED
                           ? fmt::format("exited with status {}", info.si_status)
                           : fmt::format("crashed ({})", ::strsignal(info.si_status));
            if (waited >= limit) return std::nullopt;
            std::this_thread::sleep_for(2ms);
        }
    }

private:
    FileDescriptor answers_;
    pid_t id_ = 0;
};

void close_inherited_descriptors() {
    std::vector<int> open;
    std::error_code error;
    for (std::filesystem::directory_iterator entry{"/proc/self/fd", error}, end; entry != end;
         entry.increment(error))
        open.push_back(std::stoi(entry->path().filename()));
    for (const int descriptor : open)
        if (descriptor > answer_descriptor) ::close(descriptor);
    ::fcntl(answer_descriptor, F_SETFD, FD_CLOEXEC);
}

}  // namespace

Command own_command(std::size_t argument_count) {
    // qemu-user answers for /proc/self as if it were not there, but not for /proc/thread-self.
    Command command{"/proc/thread-self/exe"};
    std::ifstream line{"/proc/thread-self/cmdline"};
    for (std::string word; std::getline(line, word, '\0');) command.arguments.push_back(word);
    if (command.arguments.size() <= argument_count)
        throw std::runtime_error{"cannot start a process: /proc is not mounted"};
    command.arguments.resize(command.arguments.size() - argument_count);
    return command;
}

std::optional<ChildFailure> run_child(const Command& command, const Patience& patience,
                                      const std::stop_token& stop,
                                      const std::function<bool(std::string_view)>& wants_more) {
    const Child child{command};
    HangDetector detector{patience};
    std::string text;
    while (!stop.stop_requested()) {
        const auto heard = child.listen(text);
        if (heard == Child::Heard::end)
            return ChildFailure{false, child.ending(1s).value_or("stopped answering")};
        for (std::size_t end = 0; (end = text.find('\n')) != std::string::npos;) {
            if (!wants_more(std::string_view{text}.substr(0, end))) return std::nullopt;
            text.erase(0, end + 1);
            detector = HangDetector{patience};
        }
        if (heard == Child::Heard::nothing &&
            detector.gives_up([&] { return cpu_time_of_process(child.id()); }))
            return ChildFailure{true, fmt::format("hung for {:.0f} s", detector.seconds_waited())};
    }
    return ChildFailure{false, "was stopped"};
}

void become_child() {
    close_inherited_descriptors();
    ::prctl(PR_SET_NAME, "spectrad-probe");
    // A driver that crashes at every start must not fill the card with core files.
    const rlimit no_core{0, 0};
    ::setrlimit(RLIMIT_CORE, &no_core);
    // A pipe reports an error once nobody is left to read it.
    std::thread{[] {
        pollfd watched{answer_descriptor, 0, 0};
        while (::poll(&watched, 1, -1) <= 0) continue;
        ::kill(-::getpid(), SIGKILL);
        std::_Exit(1);
    }}.detach();
}

}  // namespace spectrad::gpu
