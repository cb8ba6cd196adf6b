#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

/// Every OpenCL entry point that spectrad calls.
#define SPECTRAD_OPENCL_CALLS(X) \
    X(clGetPlatformIDs)          \
    X(clGetPlatformInfo)         \
    X(clGetDeviceIDs)            \
    X(clGetDeviceInfo)           \
    X(clCreateContext)           \
    X(clReleaseContext)          \
    X(clCreateCommandQueue)      \
    X(clReleaseCommandQueue)     \
    X(clCreateBuffer)            \
    X(clReleaseMemObject)        \
    X(clCreateProgramWithSource) \
    X(clCreateProgramWithBinary) \
    X(clBuildProgram)            \
    X(clGetProgramInfo)          \
    X(clGetProgramBuildInfo)     \
    X(clReleaseProgram)          \
    X(clCreateKernel)            \
    X(clGetKernelWorkGroupInfo)  \
    X(clSetKernelArg)            \
    X(clReleaseKernel)           \
    X(clEnqueueNDRangeKernel)    \
    X(clEnqueueMapBuffer)        \
    X(clEnqueueUnmapMemObject)   \
    X(clEnqueueWriteBuffer)      \
    X(clEnqueueReadBuffer)       \
    X(clFlush)                   \
    X(clFinish)                  \
    X(clWaitForEvents)           \
    X(clGetEventInfo)            \
    X(clReleaseEvent)

namespace spectrad::opencl {

/// The entry points of one shared library: an ICD loader, a whole driver, or a vendor's ICD.
struct Library {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a declarator.
#define SPECTRAD_DECLARE(call) decltype(&::call) call = nullptr;
    SPECTRAD_OPENCL_CALLS(SPECTRAD_DECLARE)
#undef SPECTRAD_DECLARE
};

/// Opens the library by dlopen's rules, and never closes it: drivers leave threads running.
/// Throws OpenclError if it cannot be loaded or lacks an entry point.
std::shared_ptr<const Library> load_library(const std::string& name);

/// OpenCL cannot do what was asked of it.
class OpenclError : public std::runtime_error {
public:
    /// A cause that is not the status of a call.
    explicit OpenclError(const std::string& message) : std::runtime_error{message} {}
    /// "CALL failed with CL_OUT_OF_RESOURCES (-5): DETAIL".
    OpenclError(std::string_view call, cl_int code, std::string_view detail = {});
};

inline void check(cl_int status, std::string_view call) {
    if (status != CL_SUCCESS) throw OpenclError{call, status};
}

}  // namespace spectrad::opencl
