#include "engine/opencl/library.h"

#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include "engine/opencl/error.h"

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

}  // namespace

std::shared_ptr<const Library> load_library(const std::string& name) {
    void* handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!handle) throw OpenclError{dlerror()};
    auto library = std::make_shared<Library>();
    library->name = name;
#define SPECTRAD_FIND(call) find_symbol(handle, #call, library->call);
    SPECTRAD_OPENCL_CALLS(SPECTRAD_FIND)
#undef SPECTRAD_FIND
    if (first_missing(*library)) fill_from_icd(handle, *library);
    if (const char* missing = first_missing(*library))
        throw OpenclError{fmt::format("{} is no OpenCL 1.2 library: it lacks {}", name, missing)};
    return library;
}

}  // namespace spectrad::opencl
