// The platform and the device, with the answers that Arm's r9p0 driver gave on a Tinker Board.

#include <array>

#include "fakes/t760/objects.h"

using namespace t760;

namespace {

constexpr auto version = "OpenCL 1.2 v1.r9p0-05rel0-git(f980191)";
constexpr auto extensions =
    "cl_khr_global_int32_base_atomics cl_khr_local_int32_base_atomics "
    "cl_khr_byte_addressable_store cl_khr_icd cl_arm_thread_limit_hint cl_arm_import_memory";

cl_platform_id arm_platform() { return reinterpret_cast<cl_platform_id>(0x10); }
cl_platform_id empty_platform() { return reinterpret_cast<cl_platform_id>(0x20); }

void answer_about_device(cl_device_info what, const Answer& answer) {
    switch (what) {
        case CL_DEVICE_NAME: return answer.text("Mali-T760");
        case CL_DEVICE_VENDOR: return answer.text("ARM");
        case CL_DEVICE_VERSION: return answer.text(version);
        case CL_DEVICE_OPENCL_C_VERSION: return answer.text("OpenCL C 1.2 v1.r9p0-05rel0");
        case CL_DRIVER_VERSION: return answer.text("1.2");
        case CL_DEVICE_PROFILE: return answer.text("FULL_PROFILE");
        case CL_DEVICE_EXTENSIONS: return answer.text(extensions);
        case CL_DEVICE_PLATFORM: return answer.as<cl_platform_id>(arm_platform());
        case CL_DEVICE_TYPE: return answer.as<cl_device_type>(CL_DEVICE_TYPE_GPU);
        case CL_DEVICE_VENDOR_ID: return answer.as<cl_uint>(0x7500001);
        case CL_DEVICE_MAX_CLOCK_FREQUENCY: return answer.as<cl_uint>(99);
        case CL_DEVICE_MAX_WORK_GROUP_SIZE: return answer.as<std::size_t>(256);
        case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS: return answer.as<cl_uint>(3);
        case CL_DEVICE_MAX_WORK_ITEM_SIZES:
            return answer.as<std::array<std::size_t, 3>>({256, 256, 256});
        case CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR: return answer.as<cl_uint>(16);
        case CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT:
        case CL_DEVICE_MAX_CONSTANT_ARGS: return answer.as<cl_uint>(8);
        case CL_DEVICE_MAX_COMPUTE_UNITS:
        case CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT:
        case CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT:
        case CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT: return answer.as<cl_uint>(4);
        case CL_DEVICE_AVAILABLE:
        case CL_DEVICE_COMPILER_AVAILABLE:
        case CL_DEVICE_ENDIAN_LITTLE:
        case CL_DEVICE_HOST_UNIFIED_MEMORY: return answer.as<cl_bool>(CL_TRUE);
        case CL_DEVICE_GLOBAL_MEM_SIZE: return answer.as<cl_ulong>(2'109'886'464);
        case CL_DEVICE_MAX_MEM_ALLOC_SIZE: return answer.as<cl_ulong>(largest_allocation);
        case CL_DEVICE_MEM_BASE_ADDR_ALIGN: return answer.as<cl_uint>(1024);
        case CL_DEVICE_ADDRESS_BITS:
        case CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE: return answer.as<cl_uint>(64);
        case CL_DEVICE_LOCAL_MEM_TYPE: return answer.as<cl_device_local_mem_type>(CL_GLOBAL);
        case CL_DEVICE_LOCAL_MEM_SIZE: return answer.as<cl_ulong>(local_memory_bytes);
        case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE: return answer.as<cl_ulong>(65'536);
        // As the board does for CL_DEVICE_GLOBAL_MEM_CACHE_SIZE.
        default: throw Refusal{CL_INVALID_VALUE};
    }
}

}  // namespace

cl_device_id t760::the_device() { return reinterpret_cast<cl_device_id>(0x30); }

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
    return call(__func__, [&] {
        std::vector all{arm_platform()};
        if (has_second_platform()) all.insert(all.begin(), empty_platform());
        for (cl_uint k = 0; platforms && k < room && k < all.size(); ++k) platforms[k] = all[k];
        if (count) *count = all.size();
    });
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info what, size_t room, void* into,
                         size_t* size) {
    return call(__func__, [&] {
        const Answer answer{room, into, size};
        switch (what) {
            case CL_PLATFORM_NAME:
                return answer.text(platform == arm_platform() ? "ARM Platform" : "Empty Platform");
            case CL_PLATFORM_VENDOR: return answer.text("ARM");
            case CL_PLATFORM_VERSION: return answer.text(version);
            case CL_PLATFORM_PROFILE: return answer.text("FULL_PROFILE");
            case CL_PLATFORM_EXTENSIONS: return answer.text(extensions);
            default: throw Refusal{CL_INVALID_VALUE};
        }
    });
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room,
                      cl_device_id* devices, cl_uint* count) {
    return call(__func__, [&] {
        if (platform != arm_platform() || !(type & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT)))
            throw Refusal{CL_DEVICE_NOT_FOUND};
        if (devices && room > 0) *devices = the_device();
        if (count) *count = 1;
    });
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t room, void* into,
                       size_t* size) {
    return call(__func__, [&] {
        if (device != the_device()) violate(CL_INVALID_DEVICE, "a query about an unknown device");
        answer_about_device(what, {room, into, size});
    });
}

cl_context clCreateContext(const cl_context_properties*, cl_uint count, const cl_device_id* devices,
                           void (*)(const char*, const void*, size_t, void*), void*,
                           cl_int* error) {
    return create(__func__, error, [&] {
        if (count != 1 || *devices != the_device())
            violate(CL_INVALID_DEVICE, "a context for an unknown device");
        return hand_out<cl_context>(std::make_shared<Context>());
    });
}
