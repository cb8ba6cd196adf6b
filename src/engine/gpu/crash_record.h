#pragma once

// A driver that crashes takes the daemon with it, and systemd starts another. This record keeps
// that one off the GPU for a while. It is the file `gpu-crashes`, with a line for each crash: the
// format's version, the time in seconds since 1970, the signal's number and the device's name.

#include <chrono>
#include <csignal>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

namespace spectrad::gpu {

std::filesystem::path crash_record_in(const std::filesystem::path& folder);

/// From now on, a crash of this process while `in_driver()` is true is put down to that device. The
/// function is called in a signal handler.
void record_crashes(const std::filesystem::path& folder, const std::string& device,
                    bool (*in_driver)() noexcept);

/// While it lasts, a crash is recorded even if it is the calling thread's stack that has
/// overflowed.
class SignalStack {
public:
    SignalStack();
    SignalStack(const SignalStack&) = delete;
    SignalStack& operator=(const SignalStack&) = delete;
    ~SignalStack();

private:
    static constexpr std::size_t bytes = 128 << 10;
    std::unique_ptr<std::byte[]> memory_;
    stack_t earlier_{.ss_flags = SS_DISABLE};
};

struct Quarantine {
    std::chrono::seconds left;
    std::string reason;
};

/// None if the device may be tried. The wait is 30 s from its last crash, and four times as long
/// for each other crash within 30 days, up to a day.
std::optional<Quarantine> quarantine_of(const std::filesystem::path& folder,
                                        const std::string& device);

}  // namespace spectrad::gpu
