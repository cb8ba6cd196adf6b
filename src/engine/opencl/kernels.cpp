#include "engine/opencl/kernels.h"

#include <fmt/core.h>

#include <tuple>

#include "core/text.h"

namespace spectrad::opencl {
namespace {

constexpr const char* build_options = "-cl-std=CL1.2";
constexpr std::size_t longest_quoted_log = 600;

std::string cache_key(const Device& device, const std::string& source) {
    return fmt::format("{}\n{}\n{}\n{}\n{}-bit host\n{}\n{}", device.platform_name, device.name,
                       device.version, device.driver_version, 8 * sizeof(void*), build_options,
                       source);
}

std::string build_log(const Session& session, cl_program program) {
    const auto ask = [&](std::size_t room, char* into, std::size_t* size) {
        return session.cl().clGetProgramBuildInfo(program, session.device().id,
                                                  CL_PROGRAM_BUILD_LOG, room, into,
                                                  size) == CL_SUCCESS;
    };
    std::size_t size = 0;
    if (!ask(0, nullptr, &size)) return {};
    std::vector<char> log(size + 1);
    if (!ask(size, log.data(), nullptr)) return {};
    return printable(trimmed(log.data()).substr(0, longest_quoted_log));
}

BuiltKernel build(const Session& session, Program program, const char* name) {
    const Library& cl = session.cl();
    const cl_int status =
        cl.clBuildProgram(program.get(), 1, &session.device().id, build_options, nullptr, nullptr);
    if (status != CL_SUCCESS)
        throw OpenclError{"clBuildProgram", status, build_log(session, program.get())};
    Kernel kernel =
        create("clCreateKernel", cl.clCreateKernel, cl.clReleaseKernel, program.get(), name);
    return {std::move(program), std::move(kernel)};
}

std::optional<BuiltKernel> build_from_binary(const Session& session,
                                             const std::vector<unsigned char>& binary,
                                             const char* name) {
    const Library& cl = session.cl();
    const std::size_t size = binary.size();
    const unsigned char* bytes = binary.data();
    try {
        return build(
            session,
            create("clCreateProgramWithBinary", cl.clCreateProgramWithBinary, cl.clReleaseProgram,
                   session.context(), 1U, &session.device().id, &size, &bytes, nullptr),
            name);
    } catch (const OpenclError&) {
        return std::nullopt;
    }
}

/// Empty if the driver gives none.
std::vector<unsigned char> binary_of(const Library& cl, cl_program program) {
    const auto ask = [&](cl_program_info query, auto& answer) {
        return cl.clGetProgramInfo(program, query, sizeof answer, &answer, nullptr) == CL_SUCCESS;
    };
    std::size_t size = 0;
    if (!ask(CL_PROGRAM_BINARY_SIZES, size) || size == 0) return {};
    std::vector<unsigned char> binary(size);
    unsigned char* bytes = binary.data();
    if (!ask(CL_PROGRAM_BINARIES, bytes)) return {};
    return binary;
}

BuiltKernel load_or_compile(const Session& session, const std::string& source, const char* name,
                            gpu::ProgramCache* cache) {
    const Library& cl = session.cl();
    const std::string key = cache_key(session.device(), source);
    if (const auto binary = cache ? cache->load(key) : std::nullopt)
        if (auto built = build_from_binary(session, *binary, name)) return std::move(*built);

    const char* text = source.c_str();
    auto built = build(session,
                       create("clCreateProgramWithSource", cl.clCreateProgramWithSource,
                              cl.clReleaseProgram, session.context(), 1U, &text, nullptr),
                       name);
    // Arm's driver generates code in clCreateKernel, so an earlier binary would save little.
    if (cache)
        if (const auto binary = binary_of(cl, built.program.get()); !binary.empty())
            cache->store(key, binary);
    return built;
}

template <class Answer>
Answer kernel_answer_or(const Session& session, cl_kernel kernel, cl_kernel_work_group_info query,
                        Answer otherwise) {
    Answer answer{};
    const cl_int status = session.cl().clGetKernelWorkGroupInfo(kernel, session.device().id, query,
                                                                sizeof answer, &answer, nullptr);
    return status == CL_SUCCESS ? answer : otherwise;
}

}  // namespace

BuiltKernel build_kernel(const Session& session, const std::string& source, const char* name,
                         gpu::ProgramCache* cache) {
    BuiltKernel built = load_or_compile(session, source, name, cache);
    built.fit.largest_group = kernel_answer_or<std::size_t>(
        session, built.kernel.get(), CL_KERNEL_WORK_GROUP_SIZE, session.device().largest_group);
    built.fit.local_bytes =
        kernel_answer_or<cl_ulong>(session, built.kernel.get(), CL_KERNEL_LOCAL_MEM_SIZE, 0);
    return built;
}

gpu::KernelFit Kernels::build(std::uint32_t index, const std::string& source) {
    kernels_.resize(index);
    return kernels_.emplace_back(build_kernel(session_, source, "run", cache_)).fit;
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
