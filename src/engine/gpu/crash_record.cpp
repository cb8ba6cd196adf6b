#include "engine/gpu/crash_record.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <csignal>
#include <cstring>
#include <fstream>
#include <list>
#include <mutex>
#include <sstream>

namespace spectrad::gpu {
namespace {

using namespace std::chrono_literals;

constexpr int version = 1;
constexpr std::chrono::seconds first_wait = 30s, longest_wait = 24h, remembered_for = 30 * 24h;

struct Suspect {
    std::string path, line_end;
    bool (*in_driver)() noexcept;

    bool operator==(const Suspect&) const = default;
};

std::atomic<const Suspect*> suspect = nullptr;
std::atomic<bool> is_writing = false;
std::array<struct sigaction, NSIG> earlier_actions;

/// Only calls that are safe in a signal handler.
void write_line(const Suspect& of, int signal) {
    std::array<char, 64> start{};
    char* end = start.data();
    for (const std::int64_t number :
         {std::int64_t{version}, std::int64_t{::time(nullptr)}, std::int64_t{signal}}) {
        end = std::to_chars(end, &start.back(), number).ptr;
        *end++ = ' ';
    }
    const std::array parts{iovec{start.data(), static_cast<std::size_t>(end - start.data())},
                           iovec{const_cast<char*>(of.line_end.data()), of.line_end.size()}};
    const int file = ::open(of.path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    // The process is about to end, and has nobody to tell of a failure.
    [[maybe_unused]] const auto written = ::writev(file, parts.data(), parts.size());
}

void on_crash(int signal, siginfo_t* info, void*) {
    const bool was_sent = info->si_code <= 0;
    // systemd's watchdog sends SIGABRT, whatever it is that hangs.
    const bool is_watchdog = signal == SIGABRT && info->si_pid != ::getpid();
    // Several of a driver's threads may crash at once. None may end the process while one writes.
    while (is_writing.exchange(true)) continue;
    if (const Suspect* of = suspect.exchange(nullptr); of && !is_watchdog && of->in_driver())
        write_line(*of, signal);
    is_writing = false;
    ::sigaction(signal, &earlier_actions[signal], nullptr);
    // A fault happens again when the handler returns.
    if (was_sent) ::raise(signal);
}

}  // namespace

SignalStack::SignalStack() : memory_{std::make_unique_for_overwrite<std::byte[]>(bytes)} {
    const stack_t own{.ss_sp = memory_.get(), .ss_size = bytes};
    ::sigaltstack(&own, &earlier_);
}

SignalStack::~SignalStack() { ::sigaltstack(&earlier_, nullptr); }

std::filesystem::path crash_record_in(const std::filesystem::path& folder) {
    return folder / "gpu-crashes";
}

void record_crashes(const std::filesystem::path& folder, const std::string& device,
                    bool (*in_driver)() noexcept) {
    if (folder.empty()) return;
    std::error_code ignored;
    std::filesystem::create_directories(folder, ignored);

    // A handler may be reading any of them, so none is ever freed.
    static auto& known = *new std::list<Suspect>;
    static std::mutex mutex;
    const std::lock_guard lock{mutex};
    if (known.empty()) {
        struct sigaction action {};
        action.sa_sigaction = on_crash;
        action.sa_flags = SA_SIGINFO | SA_ONSTACK;
        for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT})
            ::sigaction(signal, &action, &earlier_actions[signal]);
    }
    const Suspect wanted{crash_record_in(folder), device + '\n', in_driver};
    const auto found = std::ranges::find(known, wanted);
    suspect = found == known.end() ? &known.emplace_back(wanted) : &*found;
}

std::optional<Quarantine> quarantine_of(const std::filesystem::path& folder,
                                        const std::string& device) {
    if (folder.empty()) return std::nullopt;
    const std::uint64_t now = ::time(nullptr);
    std::chrono::seconds wait{}, age{};
    int last_signal = 0;
    std::ifstream file{crash_record_in(folder)};
    for (std::string line; std::getline(file, line);) {
        std::istringstream fields{line};
        int its_version = 0, signal = 0;
        std::uint64_t time = 0;
        std::string name;
        std::getline(fields >> its_version >> time >> signal >> std::ws, name);
        // A board without a clock may wake in the past.
        const std::chrono::seconds since{now - std::min(time, now)};
        if (its_version != version || name != device || since > remembered_for) continue;
        wait = std::clamp(4 * wait, first_wait, longest_wait);
        age = since;
        last_signal = signal;
    }
    if (age >= wait) return std::nullopt;
    return Quarantine{wait - age,
                      fmt::format("spectrad crashed ({}) while this GPU's driver was in use, so "
                                  "the GPU is left alone for {} s after that",
                                  ::strsignal(last_signal), wait.count())};
}

}  // namespace spectrad::gpu
