#include "engine/opencl/error.h"

#include <CL/cl_ext.h>
#include <fmt/core.h>

namespace spectrad::opencl {
namespace {

/// Those that the calls in library.h can return.
std::string_view constant_for(cl_int code) {
#define SPECTRAD_NAME(constant) \
    case constant: return #constant
    switch (code) {
        SPECTRAD_NAME(CL_SUCCESS);
        SPECTRAD_NAME(CL_DEVICE_NOT_FOUND);
        SPECTRAD_NAME(CL_DEVICE_NOT_AVAILABLE);
        SPECTRAD_NAME(CL_COMPILER_NOT_AVAILABLE);
        SPECTRAD_NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE);
        SPECTRAD_NAME(CL_OUT_OF_RESOURCES);
        SPECTRAD_NAME(CL_OUT_OF_HOST_MEMORY);
        SPECTRAD_NAME(CL_BUILD_PROGRAM_FAILURE);
        SPECTRAD_NAME(CL_MAP_FAILURE);
        SPECTRAD_NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        SPECTRAD_NAME(CL_INVALID_VALUE);
        SPECTRAD_NAME(CL_INVALID_DEVICE_TYPE);
        SPECTRAD_NAME(CL_INVALID_PLATFORM);
        SPECTRAD_NAME(CL_INVALID_DEVICE);
        SPECTRAD_NAME(CL_INVALID_CONTEXT);
        SPECTRAD_NAME(CL_INVALID_QUEUE_PROPERTIES);
        SPECTRAD_NAME(CL_INVALID_COMMAND_QUEUE);
        SPECTRAD_NAME(CL_INVALID_HOST_PTR);
        SPECTRAD_NAME(CL_INVALID_MEM_OBJECT);
        SPECTRAD_NAME(CL_INVALID_BINARY);
        SPECTRAD_NAME(CL_INVALID_BUILD_OPTIONS);
        SPECTRAD_NAME(CL_INVALID_PROGRAM);
        SPECTRAD_NAME(CL_INVALID_PROGRAM_EXECUTABLE);
        SPECTRAD_NAME(CL_INVALID_KERNEL_NAME);
        SPECTRAD_NAME(CL_INVALID_KERNEL_DEFINITION);
        SPECTRAD_NAME(CL_INVALID_KERNEL);
        SPECTRAD_NAME(CL_INVALID_ARG_INDEX);
        SPECTRAD_NAME(CL_INVALID_ARG_VALUE);
        SPECTRAD_NAME(CL_INVALID_ARG_SIZE);
        SPECTRAD_NAME(CL_INVALID_KERNEL_ARGS);
        SPECTRAD_NAME(CL_INVALID_WORK_DIMENSION);
        SPECTRAD_NAME(CL_INVALID_WORK_GROUP_SIZE);
        SPECTRAD_NAME(CL_INVALID_WORK_ITEM_SIZE);
        SPECTRAD_NAME(CL_INVALID_GLOBAL_OFFSET);
        SPECTRAD_NAME(CL_INVALID_EVENT_WAIT_LIST);
        SPECTRAD_NAME(CL_INVALID_EVENT);
        SPECTRAD_NAME(CL_INVALID_OPERATION);
        SPECTRAD_NAME(CL_INVALID_BUFFER_SIZE);
        SPECTRAD_NAME(CL_INVALID_GLOBAL_WORK_SIZE);
        SPECTRAD_NAME(CL_INVALID_PROPERTY);
        SPECTRAD_NAME(CL_PLATFORM_NOT_FOUND_KHR);
        default: return "unknown error";
    }
#undef SPECTRAD_NAME
}

}  // namespace

std::string error_name(cl_int code) { return fmt::format("{} ({})", constant_for(code), code); }

OpenclError::OpenclError(std::string_view call, cl_int code, std::string_view detail)
    : std::runtime_error{fmt::format("{} failed with {}{}{}", call, error_name(code),
                                     detail.empty() ? "" : ": ", detail)},
      code_{code} {}

}  // namespace spectrad::opencl
