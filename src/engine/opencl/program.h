#pragma once

#include <string>

#include "engine/gpu/program_cache.h"
#include "engine/opencl/session.h"

namespace spectrad::opencl {

struct BuiltKernel {
    Program program;
    Kernel kernel;
    std::size_t largest_group = 0;  ///< Often less than the device's: registers limit it.
    std::uint64_t local_bytes = 0;
};

/// From the cache if it has a binary that the driver accepts, else from source.
BuiltKernel build_kernel(const Session& session, const std::string& source, const char* name,
                         gpu::ProgramCache* cache);

/// Sets a kernel's arguments in order. Sizes differ between host and device, so only buffers and
/// 32-bit numbers are accepted.
template <class... Args>
void set_arguments(const Library& cl, cl_kernel kernel, const Args&... args) {
    static_assert(((std::is_same_v<Args, cl_mem> || std::is_same_v<Args, cl_uint>)&&...));
    cl_uint index = 0;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): OpenCL wants the size of the cl_mem itself.
    (check(cl.clSetKernelArg(kernel, index++, sizeof(Args), &args), "clSetKernelArg"), ...);
}

}  // namespace spectrad::opencl
