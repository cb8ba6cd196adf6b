#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "engine/opencl/library.h"

namespace spectrad::opencl {

/// For example "CL_OUT_OF_RESOURCES (-5)".
std::string error_name(cl_int code);

/// OpenCL cannot do what was asked of it.
class OpenclError : public std::runtime_error {
public:
    /// A cause that is not the status of a call.
    explicit OpenclError(const std::string& message) : std::runtime_error{message} {}
    OpenclError(std::string_view call, cl_int code, std::string_view detail = {});

    /// The failed call's status, or CL_SUCCESS if there was none.
    cl_int code() const noexcept { return code_; }

private:
    cl_int code_ = CL_SUCCESS;
};

inline void check(cl_int status, std::string_view call) {
    if (status != CL_SUCCESS) throw OpenclError{call, status};
}

}  // namespace spectrad::opencl
