#include "fakes/t760/pocl.h"

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

namespace t760 {
namespace {

void need(bool fine, const char* what) {
    if (fine) return;
    std::fprintf(stderr, "The T760 stand-in needs PoCL (pocl-opencl-icd): %s\n", what);
    std::abort();
}

Pocl* open_pocl() {
    void* library = ::dlopen("libpocl.so.2", RTLD_NOW | RTLD_LOCAL);
    need(library, "libpocl.so.2 does not load");
    const auto look_up =
        reinterpret_cast<void* (*)(const char*)>(::dlsym(library, "clGetExtensionFunctionAddress"));
    need(look_up, "it is not an ICD");
    const auto list = reinterpret_cast<cl_int (*)(cl_uint, cl_platform_id*, cl_uint*)>(
        look_up("clIcdGetPlatformIDsKHR"));
    cl_platform_id platform = nullptr;
    need(list && list(1, &platform, nullptr) == CL_SUCCESS, "it has no platform");

    auto* self = new Pocl{*reinterpret_cast<const cl_icd_dispatch**>(platform)};
    need(self->api->clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &self->device, nullptr) ==
             CL_SUCCESS,
         "it has no device");
    self->context =
        self->api->clCreateContext(nullptr, 1, &self->device, nullptr, nullptr, nullptr);
    self->queue = self->api->clCreateCommandQueue(self->context, self->device, 0, nullptr);
    need(self->queue, "it gives no queue");
    return self;
}

}  // namespace

Pocl& pocl() {
    static auto* const self = open_pocl();
    return *self;
}

}  // namespace t760
