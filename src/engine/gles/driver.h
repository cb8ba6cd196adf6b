#pragma once

#include <vector>

#include "engine/gles/library.h"
#include "engine/gpu/driver.h"

namespace spectrad::gles {

/// A way to a device that needs no window system.
struct Display {
    std::shared_ptr<const Library> library;
    EGLenum platform;
    void* native;
};

/// Mesa's own choice of device, and then each that EGL lists. Any of them may prove unusable.
std::vector<Display> list_displays(const std::shared_ptr<const Library>& library);

/// An OpenGL ES 3.1 context with no surface. It takes all its objects with it when it ends. The
/// display stays initialised, since other pipelines share it.
class Context {
public:
    /// Leaves it current. Throws if there is no such context to be had.
    explicit Context(const Display& display);
    Context(const Context&) = delete;
    Context& operator=(const Context&) = delete;
    ~Context();

    /// Makes it the calling thread's context, and gives the calls.
    const Library& gl() const;

    /// For example "OpenGL ES 3.1 Mesa 25.0.7".
    std::string version() const { return text(GL_VERSION); }
    /// Throws if the device lacks something that the kernels need.
    gpu::Limits limits() const;

private:
    std::string text(GLenum query) const;

    std::shared_ptr<const Library> library_;
    EGLDisplay display_;
    EGLContext context_ = EGL_NO_CONTEXT;
};

/// Runs compute shaders on slots that stay mapped. Mesa keeps compiled shaders in a cache of its
/// own.
std::unique_ptr<gpu::Driver> make_driver(const Display& display);

}  // namespace spectrad::gles
