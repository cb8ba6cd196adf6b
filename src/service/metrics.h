#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "station/health.h"

namespace spectrad {

/// What the kernel tells of the machine and of this process. Whatever it lacks is left out.
struct Sensors {
    struct Temperature {
        std::string zone, type;
        double celsius;
    };
    struct GpuClock {
        std::string device;
        double hz;
    };

    std::vector<Temperature> temperatures;
    std::vector<GpuClock> gpu_clocks;
    std::optional<double> resident_bytes;
};

/// `root` is where /proc and /sys are found. A hung GPU driver can make this wait for ever.
Sensors read_sensors(const std::filesystem::path& root = "/");

/// In Prometheus's text format, version 0.0.4. docs/operating.md lists the names.
std::string metrics_text(const DaemonReport& report, const Sensors& sensors);

}  // namespace spectrad
