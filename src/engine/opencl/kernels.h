#pragma once

#include <string>

#include "engine/gpu/driver.h"
#include "engine/gpu/kernel_cache.h"
#include "engine/opencl/session.h"

namespace spectrad::opencl {

struct BuiltKernel {
    Program program;
    Kernel kernel;
    gpu::KernelFit fit{};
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

/// A job's kernels on one device, with their tables and the buffers between them.
class Kernels final : public gpu::Compiler {
public:
    /// `cache` may be null, and is used only by build().
    Kernels(const Session& session, gpu::ProgramCache* cache) : session_{session}, cache_{cache} {}

    gpu::KernelFit build(std::uint32_t index, const std::string& source) override;
    void set_tables(std::uint32_t index, std::span<const std::uint32_t> words) override;
    void allocate(const gpu::BufferSizes& sizes);

    /// All calls must use one in-order queue. The kernels wait for `after`, if it is given.
    void enqueue(cl_command_queue queue, const gpu::Work& work, cl_mem samples, cl_mem results,
                 Commands& commands, cl_event after = nullptr) const;

private:
    const Session& session_;
    gpu::ProgramCache* cache_;
    std::vector<BuiltKernel> kernels_;
    std::vector<Buffer> tables_;
    Buffer rows_;
    std::array<Buffer, 2> scratch_;
};

}  // namespace spectrad::opencl
