#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "engine/gpu/driver.h"
#include "engine/gpu/kernel_cache.h"
#include "engine/opencl/library.h"

namespace spectrad::opencl {

struct Device : gpu::Limits {
    std::shared_ptr<const Library> library;
    cl_platform_id platform = nullptr;
    cl_device_id id = nullptr;

    std::string platform_name;
    std::string version;
    std::string driver_version;
};

/// Empty if the library finds none. Throws OpenclError on any other failure.
std::vector<cl_platform_id> list_platforms(const Library& library);

/// Empty if the driver does not answer.
std::string platform_text(const Library& library, cl_platform_id platform, cl_platform_info query);

/// The devices of every type; empty if there are none. Throws OpenclError on any other failure.
std::vector<Device> list_devices(const std::shared_ptr<const Library>& library,
                                 cl_platform_id platform);

/// `cache` may be null, and is used only while kernels are built.
std::unique_ptr<gpu::Driver> make_driver(const Device& device, gpu::ProgramCache* cache);

}  // namespace spectrad::opencl
