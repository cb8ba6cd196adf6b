#pragma once

#include <memory>
#include <type_traits>

#include "engine/opencl/error.h"

namespace spectrad::opencl {

template <class Object>
struct Release {
    cl_int(CL_API_CALL* call)(Object) = nullptr;

    // A failure leaves nothing to be done: the object is given up either way.
    void operator()(Object object) const noexcept { call(object); }
};

/// Owns one reference to an OpenCL object.
template <class Object>
using Handle = std::unique_ptr<std::remove_pointer_t<Object>, Release<Object>>;

using Context = Handle<cl_context>;
using Queue = Handle<cl_command_queue>;
using Buffer = Handle<cl_mem>;
using Program = Handle<cl_program>;
using Kernel = Handle<cl_kernel>;
using Event = Handle<cl_event>;

/// Calls one of the clCreate functions, whose last parameter receives the status.
template <class Object, class Create, class... Args>
Handle<Object> create(std::string_view name, Create call, cl_int(CL_API_CALL* release)(Object),
                      Args... args) {
    cl_int status = CL_SUCCESS;
    Object object = call(args..., &status);
    check(status, name);
    if (!object) throw OpenclError{std::string{name} + " gave no object"};
    return {object, {release}};
}

}  // namespace spectrad::opencl
