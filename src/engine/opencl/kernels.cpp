#include "engine/opencl/kernels.h"

#include <tuple>

namespace spectrad::opencl {

gpu::KernelFit Kernels::build(std::uint32_t index, const std::string& source) {
    kernels_.resize(index);
    const auto& built = kernels_.emplace_back(build_kernel(session_, source, "run", cache_));
    return {built.largest_group, built.local_bytes};
}

void Kernels::set_tables(std::uint32_t index, std::span<const std::uint32_t> words) {
    tables_.resize(kernels_.size());
    tables_[index] = session_.make_table(words);
}

void Kernels::allocate(const gpu::BufferSizes& sizes) {
    rows_ = session_.make_buffer(CL_MEM_READ_WRITE, sizes.rows);
    for (std::size_t index = 0; index < scratch_.size() && sizes.scratch[index] > 0; ++index)
        scratch_[index] = session_.make_buffer(CL_MEM_READ_WRITE, sizes.scratch[index]);
}

void Kernels::enqueue(cl_command_queue queue, const gpu::Work& work, cl_mem samples, cl_mem results,
                      Commands& commands, cl_event after) const {
    const Library& cl = session_.cl();
    // In the order of gpu::Place.
    const std::array buffers{samples, results, rows_.get(), scratch_[0].get(), scratch_[1].get()};
    for (const gpu::Dispatch& dispatch : work.dispatches) {
        if (dispatch.waits) check(cl.clFinish(queue), "clFinish");
        cl_kernel kernel = kernels_[dispatch.kernel].kernel.get();
        std::apply(
            [&](auto... numbers) {
                set_arguments(cl, kernel, samples,
                              buffers[static_cast<std::size_t>(dispatch.input)],
                              buffers[static_cast<std::size_t>(dispatch.output)],
                              tables_[dispatch.kernel].get(), numbers...);
            },
            dispatch.arguments);
        const std::size_t group = dispatch.group, items = dispatch.groups * group;
        commands.add("clEnqueueNDRangeKernel", [&](cl_event* event) {
            return cl.clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, &group,
                                             after ? 1 : 0, after ? &after : nullptr, event);
        });
    }
}

}  // namespace spectrad::opencl
