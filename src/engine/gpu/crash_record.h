#pragma once

// A driver that crashes takes the daemon with it, and systemd starts another. These files keep that
// one off the GPU for a while. No signal handler could be relied on to write them: drivers replace
// handlers, and block signals in their threads.
//
//   gpu-in-use-*   locked by its process, and while that is in a driver: "1 BOOT_ID DEVICE"
//   gpu-crashes    a line for each crash: "1 SECONDS_SINCE_1970 DEVICE"

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>

namespace spectrad::gpu {

/// Without this call a DriverInUse does nothing. It is for a process that ends by leave_in_order()
/// on any signal that asks it to.
void watch_for_crashes() noexcept;
/// The process is about to exit, perhaps with a thread still in a driver. Safe in a signal handler.
void leave_in_order() noexcept;

/// If the process dies while any of these lasts, that counts as a crash of the device.
class DriverInUse {
public:
    DriverInUse(const std::filesystem::path& folder, const std::string& device);
    DriverInUse(const DriverInUse&) = delete;
    DriverInUse& operator=(const DriverInUse&) = delete;
    ~DriverInUse();
};

std::filesystem::path crash_record_in(const std::filesystem::path& folder);

/// Adds the processes that have died since the system started to the record.
void record_crashes(const std::filesystem::path& folder);

struct Quarantine {
    std::chrono::seconds left;
    std::string reason;
};

/// None if the device may be tried. The wait is 30 s from its last recorded crash, and four times
/// as long for each other crash within 30 days, up to a day.
std::optional<Quarantine> quarantine_of(const std::filesystem::path& folder,
                                        const std::string& device);

}  // namespace spectrad::gpu
