#pragma once

#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES3/gl31.h>
// It needs the header above.
#include <GLES2/gl2ext.h>

#include <memory>
#include <string>

// Every entry point that spectrad calls, with its type.
#define SPECTRAD_CORE_CALL(X, call) X(call, decltype(&::call))
#define SPECTRAD_GLES_CALLS(X)                                   \
    X(eglGetPlatformDisplayEXT, PFNEGLGETPLATFORMDISPLAYEXTPROC) \
    SPECTRAD_CORE_CALL(X, eglInitialize)                         \
    SPECTRAD_CORE_CALL(X, eglCreateContext)                      \
    SPECTRAD_CORE_CALL(X, eglDestroyContext)                     \
    SPECTRAD_CORE_CALL(X, eglMakeCurrent)                        \
    SPECTRAD_CORE_CALL(X, eglGetError)                           \
    SPECTRAD_CORE_CALL(X, glGetError)                            \
    SPECTRAD_CORE_CALL(X, glGetString)                           \
    SPECTRAD_CORE_CALL(X, glGetInteger64v)                       \
    SPECTRAD_CORE_CALL(X, glCreateShaderProgramv)                \
    SPECTRAD_CORE_CALL(X, glGetProgramiv)                        \
    SPECTRAD_CORE_CALL(X, glGetProgramInfoLog)                   \
    SPECTRAD_CORE_CALL(X, glUseProgram)                          \
    SPECTRAD_CORE_CALL(X, glUniform4uiv)                         \
    SPECTRAD_CORE_CALL(X, glGenBuffers)                          \
    SPECTRAD_CORE_CALL(X, glBindBuffer)                          \
    SPECTRAD_CORE_CALL(X, glBindBufferBase)                      \
    X(glBufferStorageEXT, PFNGLBUFFERSTORAGEEXTPROC)             \
    SPECTRAD_CORE_CALL(X, glMapBufferRange)                      \
    SPECTRAD_CORE_CALL(X, glDispatchCompute)                     \
    SPECTRAD_CORE_CALL(X, glMemoryBarrier)                       \
    SPECTRAD_CORE_CALL(X, glFenceSync)                           \
    SPECTRAD_CORE_CALL(X, glFlush)                               \
    SPECTRAD_CORE_CALL(X, glClientWaitSync)                      \
    SPECTRAD_CORE_CALL(X, glDeleteSync)

namespace spectrad::gles {

/// The entry points of EGL, and those of OpenGL ES that it gives.
struct Library {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are a declarator and a type.
#define SPECTRAD_DECLARE(call, Type) Type call = nullptr;
    SPECTRAD_GLES_CALLS(SPECTRAD_DECLARE)
#undef SPECTRAD_DECLARE
    PFNEGLQUERYDEVICESEXTPROC eglQueryDevicesEXT = nullptr;  ///< Null if it has none.

    /// Throws if a call of OpenGL ES has failed since the last check. `step` names them.
    void check(std::string_view step) const;
    /// Throws, with EGL's reason.
    [[noreturn]] void egl_failed(std::string_view call) const;
};

/// Opens the library by dlopen's rules, and never closes it: drivers leave threads running.
/// Throws if it cannot be loaded or lacks an entry point.
std::shared_ptr<const Library> load_library(const std::string& name);

}  // namespace spectrad::gles
