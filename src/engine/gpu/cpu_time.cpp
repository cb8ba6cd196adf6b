#include "engine/gpu/cpu_time.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "core/files.h"

namespace spectrad::gpu {
namespace {

namespace fs = std::filesystem;
using std::chrono::milliseconds;

struct Usage {
    std::string name;
    milliseconds own{}, of_children{};
};

/// See /proc/PID/stat in proc(5).
Usage usage_in(const fs::path& folder) {
    const auto line = read_system_file(folder / "stat");
    const auto open = line.find('('), close = line.rfind(')');
    if (close == std::string::npos) return {};
    std::istringstream fields{line.substr(close + 1)};
    std::string skipped;
    for (int field = 3; field < 14; ++field) fields >> skipped;
    const auto user_and_system = [&fields] {
        std::int64_t user = 0, system = 0;
        fields >> user >> system;
        return milliseconds{(user + system) * 1000 / ::sysconf(_SC_CLK_TCK)};
    };
    return {line.substr(open + 1, close - open - 1), user_and_system(), user_and_system()};
}

}  // namespace

milliseconds cpu_time_of_process(pid_t process) {
    const auto usage = usage_in("/proc/" + std::to_string(process));
    return usage.own + usage.of_children;
}

milliseconds cpu_time_of_threads(std::span<const std::string_view> names,
                                 std::span<const pid_t> except) {
    milliseconds total{};
    std::error_code error;
    for (fs::directory_iterator task{"/proc/self/task", error}, end; task != end;
         task.increment(error)) {
        if (std::ranges::count(except, std::stoi(task->path().filename())) > 0) continue;
        const auto usage = usage_in(task->path());
        if (std::ranges::any_of(names, [&](auto name) { return usage.name.starts_with(name); }))
            total += usage.own;
    }
    return total;
}

}  // namespace spectrad::gpu
