#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "engine/opencl/library.h"

namespace spectrad::opencl {

/// One device, and what it says of itself. Real drivers fail some queries, so each of these keeps
/// its cautious default unless the driver answers.
struct Device {
    std::shared_ptr<const Library> library;
    cl_platform_id platform = nullptr;
    cl_device_id id = nullptr;

    std::string platform_name;
    std::string name = "unnamed device";
    std::string vendor;
    std::string version;
    std::string driver_version;
    cl_device_type type = CL_DEVICE_TYPE_DEFAULT;

    std::uint32_t compute_units = 1;
    std::size_t largest_group = 64;
    std::uint64_t local_bytes = 16'384;
    bool dedicated_local_memory = false;  ///< False on a Mali, where it is ordinary cached RAM.
    bool unified_memory = true;           ///< The device works in the host's own memory.
    std::uint64_t global_bytes = 512 << 20;
    std::uint64_t largest_allocation = 128 << 20;

    bool is_gpu() const { return (type & CL_DEVICE_TYPE_GPU) != 0; }
};

/// Empty if the library finds none. Throws OpenclError on any other failure.
std::vector<cl_platform_id> list_platforms(const Library& library);

/// Empty if the driver does not answer.
std::string platform_text(const Library& library, cl_platform_id platform, cl_platform_info query);

/// The devices of every type; empty if there are none. Throws OpenclError on any other failure.
std::vector<Device> list_devices(const std::shared_ptr<const Library>& library,
                                 cl_platform_id platform);

}  // namespace spectrad::opencl
