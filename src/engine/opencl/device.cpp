#include "engine/opencl/device.h"

#include <CL/cl_ext.h>

#include <algorithm>
#include <array>

#include "core/text.h"

namespace spectrad::opencl {
namespace {

template <class Call, class Object>
std::string text_or(Call call, Object object, cl_uint query, const std::string& otherwise = {}) {
    std::array<char, 1024> text{};
    if (call(object, query, text.size() - 1, text.data(), nullptr) != CL_SUCCESS) return otherwise;
    return printable(trimmed(text.data()));
}

template <class Answer>
Answer answer_or(const Device& device, cl_device_info query, Answer otherwise) {
    Answer answer{};
    const cl_int status =
        device.library->clGetDeviceInfo(device.id, query, sizeof answer, &answer, nullptr);
    return status == CL_SUCCESS ? answer : otherwise;
}

void read_facts(Device& d) {
    const auto call = d.library->clGetDeviceInfo;
    d.platform_name = platform_text(*d.library, d.platform, CL_PLATFORM_NAME);
    d.name = text_or(call, d.id, CL_DEVICE_NAME, d.name);
    d.version = text_or(call, d.id, CL_DEVICE_VERSION);
    d.driver_version = text_or(call, d.id, CL_DRIVER_VERSION);
    d.is_gpu = (answer_or<cl_device_type>(d, CL_DEVICE_TYPE, 0) & CL_DEVICE_TYPE_GPU) != 0;
    d.compute_units = std::max(1U, answer_or<cl_uint>(d, CL_DEVICE_MAX_COMPUTE_UNITS, 1));
    d.largest_group = answer_or<std::size_t>(d, CL_DEVICE_MAX_WORK_GROUP_SIZE, d.largest_group);
    d.local_bytes = answer_or<cl_ulong>(d, CL_DEVICE_LOCAL_MEM_SIZE, d.local_bytes);
    d.dedicated_local_memory =
        answer_or<cl_device_local_mem_type>(d, CL_DEVICE_LOCAL_MEM_TYPE, CL_GLOBAL) == CL_LOCAL;
    d.unified_memory = answer_or<cl_bool>(d, CL_DEVICE_HOST_UNIFIED_MEMORY, CL_TRUE) != CL_FALSE;
    d.global_bytes = answer_or<cl_ulong>(d, CL_DEVICE_GLOBAL_MEM_SIZE, d.global_bytes);
    d.largest_allocation =
        answer_or<cl_ulong>(d, CL_DEVICE_MAX_MEM_ALLOC_SIZE, d.largest_allocation);
    // Rusticl copies a whole buffer at each map, and again at each unmap.
    if (!d.unified_memory || d.platform_name == "rusticl") d.path = gpu::Path::uploaded;
}

}  // namespace

std::vector<cl_platform_id> list_platforms(const Library& library) {
    cl_uint count = 0;
    const cl_int status = library.clGetPlatformIDs(0, nullptr, &count);
    if (status == CL_PLATFORM_NOT_FOUND_KHR) return {};
    check(status, "clGetPlatformIDs");
    std::vector<cl_platform_id> platforms(count);
    if (count > 0)
        check(library.clGetPlatformIDs(count, platforms.data(), nullptr), "clGetPlatformIDs");
    return platforms;
}

std::string platform_text(const Library& library, cl_platform_id platform, cl_platform_info query) {
    return text_or(library.clGetPlatformInfo, platform, query);
}

std::vector<Device> list_devices(const std::shared_ptr<const Library>& library,
                                 cl_platform_id platform) {
    cl_uint count = 0;
    const cl_int status = library->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
    if (status == CL_DEVICE_NOT_FOUND) return {};
    check(status, "clGetDeviceIDs");
    if (count == 0) return {};
    std::vector<cl_device_id> ids(count);
    check(library->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, ids.data(), nullptr),
          "clGetDeviceIDs");
    std::vector<Device> devices;
    for (cl_device_id id : ids) read_facts(devices.emplace_back(Device{{}, library, platform, id}));
    return devices;
}

}  // namespace spectrad::opencl
