#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/opencl/device.h"

namespace spectrad::gpu {

/// A device as plain data, by which any process can find it again.
struct DeviceReport {
    std::string library;
    std::uint32_t platform_index = 0, index = 0;
    std::string name, version;
    bool is_gpu = false;
    std::uint32_t compute_units = 1;

    /// One device is often offered by several libraries: a loader, its alias and the driver itself.
    bool is_same_as(const DeviceReport& other) const {
        return index == other.index && name == other.name && version == other.version;
    }
};

struct PlatformReport {
    std::string name, version;
    std::vector<DeviceReport> devices;
    std::string error;  ///< Why its devices could not be listed.
};

struct LibraryReport {
    std::string name;
    bool present = false;  ///< There is such a file, whether or not it works.
    std::vector<PlatformReport> platforms;
    std::string error;  ///< Why its platforms could not be listed.

    std::vector<DeviceReport> devices() const;
};

// These two load the driver into this process, and crash or hang if it does.

LibraryReport survey_in_this_process(const std::string& library);

/// Throws if the device is no longer there.
opencl::Device open_device(const DeviceReport& report);

}  // namespace spectrad::gpu
