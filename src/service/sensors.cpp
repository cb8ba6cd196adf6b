#include <unistd.h>

#include <fstream>
#include <set>

#include "service/metrics.h"

namespace spectrad {
namespace {

namespace fs = std::filesystem;

std::set<fs::path> entries_of(const fs::path& folder) {
    std::set<fs::path> paths;
    std::error_code error;
    for (fs::directory_iterator at{folder, error}; !error && at != end(at); at.increment(error))
        paths.insert(at->path());
    return paths;
}

}  // namespace

Sensors read_sensors(const fs::path& root) {
    Sensors sensors;
    double number = 0;
    for (const auto& zone : entries_of(root / "sys/class/thermal")) {
        std::string type;
        if (std::ifstream{zone / "temp"} >> number && getline(std::ifstream{zone / "type"}, type))
            sensors.temperatures.push_back({zone.filename(), type, number / 1000});
    }
    for (const auto& device : entries_of(root / "sys/class/devfreq")) {
        // Older kernels say only devfreq0, and the link then names the device.
        std::error_code error;
        auto name = fs::read_symlink(device / "device", error).filename().string();
        if (error) name = device.filename();
        const bool is_gpu = name.find("gpu") != name.npos || name.find("mali") != name.npos;
        if (is_gpu && std::ifstream{device / "cur_freq"} >> number)
            sensors.gpu_clocks.push_back({name, number});
    }
    if (double pages = 0; std::ifstream{root / "proc/self/statm"} >> number >> pages)
        sensors.resident_bytes = pages * static_cast<double>(::sysconf(_SC_PAGESIZE));
    return sensors;
}

}  // namespace spectrad
