#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "engine/gpu/driver.h"
#include "engine/gpu/kernel_cache.h"

namespace spectrad::gpu {

/// A library to ask for devices.
struct LibraryName {
    Api api = Api::opencl;
    std::string name;
};

/// A device as plain data, by which any process can find it again.
struct DeviceReport {
    Limits limits;
    std::string version;
    std::string library;
    std::uint32_t platform_index = 0, index = 0;

    /// One device is often offered by several libraries: a loader, its alias and the driver itself.
    bool is_same_as(const DeviceReport& other) const {
        return index == other.index && limits.name == other.limits.name && version == other.version;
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
    Api api = Api::opencl;

    std::vector<DeviceReport> devices() const {
        std::vector<DeviceReport> all;
        for (const auto& platform : platforms)
            all.insert(all.end(), platform.devices.begin(), platform.devices.end());
        return all;
    }
};

// These two load the driver into this process, and crash or hang if it does. They are all that this
// folder knows of the APIs, and are defined in engine/drivers.cpp.

LibraryReport survey_in_this_process(const LibraryName& library);

/// Throws if the device is no longer there. `cache` may be null, and must last while kernels are
/// built.
std::unique_ptr<Driver> open_driver(const DeviceReport& report, ProgramCache* cache);

}  // namespace spectrad::gpu
