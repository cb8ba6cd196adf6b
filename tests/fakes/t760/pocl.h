#pragma once

#include <CL/cl_icd.h>

#include <mutex>

namespace t760 {

/// The real OpenCL that does the arithmetic. It is opened without the ICD loader, whose settings
/// belong to the program under test.
struct Pocl {
    const cl_icd_dispatch* api;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    std::mutex mutex;  ///< Held while a kernel is built, or given its arguments and run.
};

/// Aborts if PoCL is not installed: the tests must not mistake that for a failing GPU.
Pocl& pocl();

}  // namespace t760
