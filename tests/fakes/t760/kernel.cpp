#include <array>
#include <optional>

#include "fakes/t760/memory.h"
#include "fakes/t760/pocl.h"
#include "fakes/t760/program.h"
#include "fakes/t760/queue.h"

using namespace t760;

namespace {

using Sizes = std::array<std::size_t, 3>;

struct Argument {
    cl_kernel_arg_address_qualifier space = 0;
    std::size_t size = 0;  ///< 0 until it is set.
    std::string value;
    cl_mem buffer = nullptr;
};

struct Kernel : Object {
    ~Kernel() override {
        if (real) pocl().api->clReleaseKernel(real);
    }

    template <class Value>
    Value ask_pocl(cl_kernel_work_group_info what) const {
        Value value{};
        check(pocl().api->clGetKernelWorkGroupInfo(real, pocl().device, what, sizeof value, &value,
                                                   nullptr));
        return value;
    }

    cl_ulong local_bytes() const {
        auto bytes = own_local_bytes;
        for (const auto& argument : arguments)
            if (argument.space == CL_KERNEL_ARG_ADDRESS_LOCAL) bytes += argument.size;
        return bytes;
    }

    cl_kernel real = nullptr;
    cl_ulong own_local_bytes = 0;
    Sizes required_group{};
    std::vector<Argument> arguments;
};

struct Dispatch {
    std::shared_ptr<Kernel> kernel;
    std::vector<Argument> arguments;
    std::vector<std::shared_ptr<Buffer>> buffers;  ///< One for each argument, or null.
    cl_uint dimensions;
    Sizes offset{}, global{1, 1, 1}, group{1, 1, 1};

    void operator()() const {
        const auto& api = *pocl().api;
        const std::lock_guard lock{pocl().mutex};
        for (cl_uint k = 0; k < arguments.size(); ++k) {
            const void* value = arguments[k].value.empty() ? nullptr : arguments[k].value.data();
            if (buffers[k]) value = &buffers[k]->real;
            check(api.clSetKernelArg(kernel->real, k, arguments[k].size, value));
        }
        const cl_int error =
            api.clEnqueueNDRangeKernel(pocl().queue, kernel->real, dimensions, offset.data(),
                                       global.data(), group.data(), 0, nullptr, nullptr);
        if (error != CL_SUCCESS) violate(error, "PoCL refuses a kernel: " + std::to_string(error));
        check(api.clFinish(pocl().queue));
    }
};

Dispatch prepare(cl_kernel handle, cl_uint dimensions) {
    const auto kernel = find<Kernel>(handle);
    Dispatch dispatch{kernel, kernel->arguments, {}, dimensions};
    for (const auto& argument : kernel->arguments) {
        if (argument.size == 0) violate(CL_INVALID_KERNEL_ARGS, "an argument that was never set");
        const auto buffer = argument.buffer ? find<Buffer>(argument.buffer) : nullptr;
        if (buffer && buffer->is_mapped())
            violate(CL_INVALID_OPERATION, "a kernel on a buffer that is mapped");
        dispatch.buffers.push_back(buffer);
    }
    return dispatch;
}

std::optional<std::string> excess_of(const Dispatch& dispatch) {
    if (dispatch.group[0] * dispatch.group[1] * dispatch.group[2] > most_items_in_group)
        return "more than 64 work-items in a group";
    if (dispatch.kernel->local_bytes() > local_memory_bytes)
        return "more than 32 KiB of local memory";
    return std::nullopt;
}

}  // namespace

cl_kernel clCreateKernel(cl_program handle, const char* name, cl_int* error) {
    return create(__func__, error, [&] {
        const auto program = find<Program>(handle);
        if (!program->compiled.real) violate(CL_INVALID_PROGRAM_EXECUTABLE, "an unbuilt program");
        const auto& api = *pocl().api;
        const auto kernel = std::make_shared<Kernel>();
        cl_int code = CL_SUCCESS;
        kernel->real = api.clCreateKernel(program->compiled.real, name, &code);
        check(code);
        kernel->own_local_bytes = kernel->ask_pocl<cl_ulong>(CL_KERNEL_LOCAL_MEM_SIZE);
        kernel->required_group = kernel->ask_pocl<Sizes>(CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
        cl_uint arguments = 0;
        api.clGetKernelInfo(kernel->real, CL_KERNEL_NUM_ARGS, sizeof arguments, &arguments,
                            nullptr);
        for (cl_uint k = 0; k < arguments; ++k) {
            auto& space = kernel->arguments.emplace_back().space;
            check(api.clGetKernelArgInfo(kernel->real, k, CL_KERNEL_ARG_ADDRESS_QUALIFIER,
                                         sizeof space, &space, nullptr));
        }
        if (program->generated.find(' ' + std::string{name} + ' ') == std::string::npos) {
            program->generated.append(name).append(" ");
            count(&Counters::compilations, "compilation");
        }
        return hand_out<cl_kernel>(kernel);
    });
}

cl_int clSetKernelArg(cl_kernel handle, cl_uint index, size_t size, const void* value) {
    return call(__func__, [&] {
        const auto kernel = find<Kernel>(handle);
        if (index >= kernel->arguments.size()) violate(CL_INVALID_ARG_INDEX, "no such argument");
        auto& argument = kernel->arguments[index];
        argument = {argument.space, size};
        if (!value) return;
        if (argument.space == CL_KERNEL_ARG_ADDRESS_PRIVATE)
            argument.value.assign(static_cast<const char*>(value), size);
        else
            argument.buffer = *static_cast<const cl_mem*>(value);
    });
}

cl_int clGetKernelWorkGroupInfo(cl_kernel handle, cl_device_id, cl_kernel_work_group_info what,
                                size_t room, void* into, size_t* size) {
    return call(__func__, [&] {
        const auto kernel = find<Kernel>(handle);
        const Answer answer{room, into, size};
        switch (what) {
            case CL_KERNEL_WORK_GROUP_SIZE: return answer.as<std::size_t>(most_items_in_group);
            case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: return answer.as<std::size_t>(4);
            case CL_KERNEL_COMPILE_WORK_GROUP_SIZE: return answer.as<Sizes>(kernel->required_group);
            case CL_KERNEL_LOCAL_MEM_SIZE: return answer.as<cl_ulong>(kernel->local_bytes());
            case CL_KERNEL_PRIVATE_MEM_SIZE: return answer.as<cl_ulong>(0);
            default: throw Refusal{CL_INVALID_VALUE};
        }
    });
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel handle, cl_uint dimensions,
                              const size_t* offset, const size_t* global, const size_t* group,
                              cl_uint waits, const cl_event* wait_list, cl_event* event) {
    return call(__func__, [&] {
        auto dispatch = prepare(handle, dimensions);
        for (cl_uint k = 0; k < dimensions; ++k) {
            dispatch.global.at(k) = global[k];
            if (offset) dispatch.offset[k] = offset[k];
            if (group) dispatch.group[k] = group[k];
            if (global[k] == 0 || global[k] % dispatch.group[k] != 0)
                violate(CL_INVALID_WORK_GROUP_SIZE, "a range that is not a whole number of groups");
        }
        const Order order{queue, waits, wait_list, event};
        if (const auto excess = excess_of(dispatch)) {
            if (!limits_are_reported_late()) violate(CL_OUT_OF_RESOURCES, *excess);
            return enqueue(order, "kernel", [=] { violate(CL_OUT_OF_RESOURCES, *excess); });
        }
        count(&Counters::dispatches, "dispatch");
        enqueue(order, "kernel", std::move(dispatch));
    });
}
