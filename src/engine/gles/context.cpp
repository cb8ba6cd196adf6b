#include "engine/gles/context.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "core/text.h"

namespace spectrad::gles {
namespace {

/// As prelude_gles.glsl declares them.
constexpr GLint storage_blocks_needed = 8;

thread_local const Context* current = nullptr;

bool is_software(std::string_view renderer) {
    return std::ranges::any_of(
        std::array{"llvmpipe", "softpipe", "SwiftShader"},
        [&](const char* name) { return renderer.find(name) != renderer.npos; });
}

}  // namespace

std::vector<Display> list_displays(const std::shared_ptr<const Library>& library) {
    std::vector<Display> displays{{library, EGL_PLATFORM_SURFACELESS_MESA, nullptr}};
    std::array<EGLDeviceEXT, 32> devices{};
    EGLint count = 0;
    if (library->eglQueryDevicesEXT &&
        library->eglQueryDevicesEXT(devices.size(), devices.data(), &count))
        for (EGLint k = 0; k < count; ++k)
            displays.push_back({library, EGL_PLATFORM_DEVICE_EXT, devices[k]});
    return displays;
}

Context::Context(const Display& display)
    : library_{display.library},
      display_{library_->eglGetPlatformDisplayEXT(display.platform, display.native, nullptr)} {
    if (display_ == EGL_NO_DISPLAY) library_->egl_failed("eglGetPlatformDisplay");
    if (!library_->eglInitialize(display_, nullptr, nullptr)) library_->egl_failed("eglInitialize");
    constexpr std::array<EGLint, 5> wanted{EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION,
                                           1, EGL_NONE};
    context_ =
        library_->eglCreateContext(display_, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, wanted.data());
    if (context_ == EGL_NO_CONTEXT) library_->egl_failed("eglCreateContext for OpenGL ES 3.1");
    try {
        gl();
    } catch (const std::runtime_error&) {
        library_->eglDestroyContext(display_, context_);
        throw;
    }
}

Context::~Context() {
    // A failure leaves nothing to be done: the context is given up either way.
    if (current == this) {
        library_->eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
        current = nullptr;
    }
    library_->eglDestroyContext(display_, context_);
}

const Library& Context::gl() const {
    if (current != this &&
        !library_->eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, context_))
        library_->egl_failed("eglMakeCurrent");
    current = this;
    return *library_;
}

std::string Context::text(GLenum query) const {
    const auto* const answer = reinterpret_cast<const char*>(gl().glGetString(query));
    gl().check("glGetString");
    return answer ? printable(answer) : "";
}

gpu::Limits Context::limits() const {
    const auto number = [this](GLenum query) {
        GLint64 answer = 0;
        gl().glGetInteger64v(query, &answer);
        gl().check("glGetInteger64v");
        return static_cast<std::uint64_t>(answer);
    };
    gpu::Limits limits{
        .name = text(GL_RENDERER), .api = gpu::Api::gles, .path = gpu::Path::persistent};
    const std::string extensions = text(GL_EXTENSIONS) + ' ';
    for (const std::string name : {"GL_EXT_buffer_storage", "GL_EXT_shader_implicit_conversions"})
        if (extensions.find(name + ' ') == std::string::npos)
            throw std::runtime_error{fmt::format("{} lacks {}", limits.name, name)};
    if (const auto blocks = number(GL_MAX_COMPUTE_SHADER_STORAGE_BLOCKS);
        blocks < storage_blocks_needed)
        throw std::runtime_error{fmt::format("{} has {} storage blocks, and the kernels need {}",
                                             limits.name, blocks, storage_blocks_needed)};
    limits.is_gpu = !is_software(limits.name);
    // OpenGL ES does not tell. This is the board's Mali's.
    limits.compute_units = 4;
    limits.largest_group = number(GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS);
    limits.local_bytes = number(GL_MAX_COMPUTE_SHARED_MEMORY_SIZE);
    limits.largest_allocation = number(GL_MAX_SHADER_STORAGE_BLOCK_SIZE);
    limits.uniform_bytes = std::min<std::uint64_t>(number(GL_MAX_UNIFORM_BLOCK_SIZE), UINT32_MAX);
    return limits;
}

}  // namespace spectrad::gles
