#pragma once

#include "engine/gpu/driver.h"
#include "engine/opencl/program.h"

namespace spectrad::opencl {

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
