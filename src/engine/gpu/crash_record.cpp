#include "engine/gpu/crash_record.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <mutex>
#include <sstream>

#include "core/file_descriptor.h"

namespace spectrad::gpu {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::string_view marker_prefix = "gpu-in-use-";
constexpr int version = 1;
constexpr std::chrono::seconds first_wait = 30s, longest_wait = 24h, remembered_for = 30 * 24h;

std::atomic<bool> is_watching = false;
/// This process's marker, which stays open and locked to the end. Its path is set before `marker`.
std::atomic<int> marker = -1;
const char* marker_path = nullptr;
std::mutex marker_mutex;
unsigned users = 0;

std::string boot_id() {
    std::string id = "unknown";
    std::ifstream{"/proc/sys/kernel/random/boot_id"} >> id;
    return id;
}

void make_marker(const fs::path& folder) {
    std::error_code ignored;
    fs::create_directories(folder, ignored);
    static auto& path = *new std::string;
    path = (folder / marker_prefix).string() + "XXXXXX";
    const int file = ::mkostemp(path.data(), O_CLOEXEC | O_APPEND);
    if (file < 0) return;
    ::flock(file, LOCK_EX);
    marker_path = path.c_str();
    marker = file;
}

/// A line of either file.
struct Entry {
    std::string when, device;
};

std::optional<Entry> entry_in(const std::string& line) {
    std::istringstream fields{line};
    int its_version = 0;
    Entry entry;
    if (!std::getline(fields >> its_version >> entry.when >> std::ws, entry.device) ||
        its_version != version)
        return std::nullopt;
    return entry;
}

}  // namespace

void watch_for_crashes() noexcept { is_watching = true; }

void leave_in_order() noexcept {
    is_watching = false;
    if (marker >= 0) ::unlink(marker_path);
}

// A folder that cannot be written costs only this guard, and `doctor` tells of it.

DriverInUse::DriverInUse(const fs::path& folder, const std::string& device) {
    const std::lock_guard lock{marker_mutex};
    if (users++ > 0 || !is_watching || folder.empty()) return;
    if (marker < 0) make_marker(folder);
    std::ignore = try_write_all(marker, fmt::format("{} {} {}\n", version, boot_id(), device));
}

DriverInUse::~DriverInUse() {
    const std::lock_guard lock{marker_mutex};
    if (--users == 0 && marker >= 0) std::ignore = ::ftruncate(marker, 0);
}

fs::path crash_record_in(const fs::path& folder) { return folder / "gpu-crashes"; }

void record_crashes(const fs::path& folder) {
    std::error_code error;
    for (fs::directory_iterator it{folder, error}, end; it != end; it.increment(error)) {
        if (!it->path().filename().string().starts_with(marker_prefix)) continue;
        const FileDescriptor file{::open(it->path().c_str(), O_RDONLY | O_CLOEXEC)};
        // Its process is alive, or another is reading it.
        if (::flock(file.get(), LOCK_EX | LOCK_NB) != 0) continue;
        std::string line;
        std::getline(std::ifstream{it->path()}, line);
        // One from before the system started is more likely a power cut's.
        if (const auto entry = entry_in(line);
            ::unlink(it->path().c_str()) == 0 && entry && entry->when == boot_id())
            std::ofstream{crash_record_in(folder), std::ios::app}
                << fmt::format("{} {} {}\n", version, ::time(nullptr), entry->device);
    }
}

std::optional<Quarantine> quarantine_of(const fs::path& folder, const std::string& device) {
    if (folder.empty()) return std::nullopt;
    const std::uint64_t now = ::time(nullptr);
    std::chrono::seconds wait{}, age{};
    std::ifstream file{crash_record_in(folder)};
    for (std::string line; std::getline(file, line);) {
        const auto entry = entry_in(line);
        if (!entry || entry->device != device) continue;
        // A board without a clock may wake in the past.
        const std::chrono::seconds since{
            now - std::min<std::uint64_t>(std::strtoull(entry->when.c_str(), nullptr, 10), now)};
        if (since > remembered_for) continue;
        wait = std::clamp(4 * wait, first_wait, longest_wait);
        age = since;
    }
    if (age >= wait) return std::nullopt;
    return Quarantine{wait - age,
                      fmt::format("spectrad crashed or was killed while this GPU's driver was in "
                                  "use, so the GPU is left alone for {} s",
                                  wait.count())};
}

}  // namespace spectrad::gpu
