#include "engine/opencl/library.h"

#include <CL/cl_ext.h>
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <fmt/core.h>

namespace spectrad::opencl {
namespace {

template <class Function>
void find_symbol(void* handle, const char* name, Function& function) {
    function = reinterpret_cast<Function>(dlsym(handle, name));
}

/// The name of the first entry point that is not filled in, or null.
const char* first_missing(const Library& library) {
#define SPECTRAD_CHECK(call) \
    if (!library.call) return #call;
    SPECTRAD_OPENCL_CALLS(SPECTRAD_CHECK)
#undef SPECTRAD_CHECK
    return nullptr;
}

decltype(&clGetPlatformIDs) find_icd_entry(void* handle) {
    constexpr const char* name = "clIcdGetPlatformIDsKHR";
    void* (*look_up)(const char*) = nullptr;
    find_symbol(handle, "clGetExtensionFunctionAddress", look_up);
    void* entry = look_up ? look_up(name) : nullptr;
    return reinterpret_cast<decltype(&clGetPlatformIDs)>(entry ? entry : dlsym(handle, name));
}

/// Does the loader's work for one vendor: each of its objects starts with a pointer to its table.
void fill_from_icd(void* handle, Library& library) {
    const auto list_platforms = find_icd_entry(handle);
    if (!list_platforms) return;
    cl_platform_id platform = nullptr;
    check(list_platforms(1, &platform, nullptr), "clIcdGetPlatformIDsKHR");
    if (!platform) throw OpenclError{"clIcdGetPlatformIDsKHR", CL_PLATFORM_NOT_FOUND_KHR};
    const cl_icd_dispatch& table = **reinterpret_cast<const cl_icd_dispatch* const*>(platform);
#define SPECTRAD_COPY(call) library.call = table.call;
    SPECTRAD_OPENCL_CALLS(SPECTRAD_COPY)
#undef SPECTRAD_COPY
    library.clGetPlatformIDs = list_platforms;
}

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

OpenclError::OpenclError(std::string_view call, cl_int code, std::string_view detail)
    : std::runtime_error{fmt::format("{} failed with {} ({}){}{}", call, constant_for(code), code,
                                     detail.empty() ? "" : ": ", detail)} {}

std::shared_ptr<const Library> load_library(const std::string& name) {
    void* handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!handle) throw OpenclError{dlerror()};
    auto library = std::make_shared<Library>();
#define SPECTRAD_FIND(call) find_symbol(handle, #call, library->call);
    SPECTRAD_OPENCL_CALLS(SPECTRAD_FIND)
#undef SPECTRAD_FIND
    if (first_missing(*library)) fill_from_icd(handle, *library);
    if (const char* missing = first_missing(*library))
        throw OpenclError{fmt::format("{} is no OpenCL 1.2 library: it lacks {}", name, missing)};
    return library;
}

}  // namespace spectrad::opencl
