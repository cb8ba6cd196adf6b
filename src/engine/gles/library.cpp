#include "engine/gles/library.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <stdexcept>

namespace spectrad::gles {
namespace {

std::string error_name(unsigned code) {
#define SPECTRAD_NAME(constant) \
    case constant: return #constant
    switch (code) {
        SPECTRAD_NAME(GL_INVALID_ENUM);
        SPECTRAD_NAME(GL_INVALID_VALUE);
        SPECTRAD_NAME(GL_INVALID_OPERATION);
        SPECTRAD_NAME(GL_OUT_OF_MEMORY);
        SPECTRAD_NAME(GL_CONTEXT_LOST_KHR);
        SPECTRAD_NAME(EGL_NOT_INITIALIZED);
        SPECTRAD_NAME(EGL_BAD_ACCESS);
        SPECTRAD_NAME(EGL_BAD_ALLOC);
        SPECTRAD_NAME(EGL_BAD_ATTRIBUTE);
        SPECTRAD_NAME(EGL_BAD_CONFIG);
        SPECTRAD_NAME(EGL_BAD_MATCH);
        SPECTRAD_NAME(EGL_BAD_PARAMETER);
        SPECTRAD_NAME(EGL_CONTEXT_LOST);
        default: return fmt::format("error {:#x}", code);
    }
#undef SPECTRAD_NAME
}

}  // namespace

void Library::check(std::string_view step) const {
    if (const GLenum error = glGetError(); error != GL_NO_ERROR)
        throw std::runtime_error{fmt::format("{} failed with {}", step, error_name(error))};
}

void Library::egl_failed(std::string_view call) const {
    throw std::runtime_error{fmt::format("{} failed with {}", call, error_name(eglGetError()))};
}

std::shared_ptr<const Library> load_library(const std::string& name) {
    void* handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!handle) throw std::runtime_error{dlerror()};
    const auto look_up =
        reinterpret_cast<decltype(&eglGetProcAddress)>(dlsym(handle, "eglGetProcAddress"));
    const auto find = [&]<class Function>(const char* call, Function& function) {
        function = look_up ? reinterpret_cast<Function>(look_up(call)) : nullptr;
        return function != nullptr;
    };
    auto library = std::make_shared<Library>();
#define SPECTRAD_FIND(call, Type)    \
    if (!find(#call, library->call)) \
        throw std::runtime_error{    \
            name + " does not offer OpenGL ES 3.1 without a window: it lacks " #call};
    SPECTRAD_GLES_CALLS(SPECTRAD_FIND)
#undef SPECTRAD_FIND
    find("eglQueryDevicesEXT", library->eglQueryDevicesEXT);
    return library;
}

}  // namespace spectrad::gles
