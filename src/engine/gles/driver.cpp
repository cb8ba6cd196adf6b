#include "engine/gles/driver.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <stdexcept>
#include <utility>

#include "core/text.h"

namespace spectrad::gles {
namespace {

constexpr GLbitfield stays_mapped = GL_MAP_PERSISTENT_BIT_EXT | GL_MAP_COHERENT_BIT_EXT;
/// Failover gives up long before. This only lets the thread end.
constexpr std::chrono::nanoseconds longest_wait = std::chrono::minutes{10};
constexpr std::size_t longest_quoted_log = 600;
/// As prelude_gles.glsl declares them.
constexpr GLint storage_blocks_needed = 8;
constexpr std::array software_renderers{"llvmpipe", "softpipe", "SwiftShader"};

thread_local const Context* current = nullptr;

/// The context frees the programs, the buffers and the fences.
class GlesDriver final : public gpu::Driver {
public:
    explicit GlesDriver(const Display& display) : context_{display}, limits_{context_.limits()} {}

    const gpu::Limits& limits() const noexcept override { return limits_; }

    gpu::KernelFit build(std::uint32_t index, const std::string& source) override {
        const Library& gl = context_.gl();
        const char* const text = source.c_str();
        const GLuint program = gl.glCreateShaderProgramv(GL_COMPUTE_SHADER, 1, &text);
        gl.check("glCreateShaderProgramv");
        GLint linked = GL_FALSE;
        gl.glGetProgramiv(program, GL_LINK_STATUS, &linked);
        gl.check("glGetProgramiv");
        if (linked == GL_FALSE) {
            std::array<char, longest_quoted_log> log{};
            gl.glGetProgramInfoLog(program, log.size(), nullptr, log.data());
            throw std::runtime_error{"a shader does not compile: " +
                                     printable(trimmed(log.data()))};
        }
        kernels_.resize(index);
        kernels_.push_back({program});
        // One that links keeps the device's limits.
        return {limits_.largest_group, 0};
    }

    void set_tables(std::uint32_t index, std::span<const std::uint32_t> words) override {
        kernels_[index].tables = make_buffer(words.size_bytes(), words.data());
    }

    void allocate(const gpu::BufferSizes& sizes, std::uint32_t slots, std::size_t) override {
        rows_ = make_buffer(sizes.rows);
        for (std::size_t index = 0; index < scratch_.size() && sizes.scratch[index] > 0; ++index)
            scratch_[index] = make_buffer(sizes.scratch[index]);
        while (slots_.size() < slots)
            slots_.push_back({make_mapped(sizes.samples, GL_MAP_READ_BIT | GL_MAP_WRITE_BIT),
                              make_mapped(sizes.results, GL_MAP_READ_BIT)});
    }

    std::byte* samples(std::uint32_t slot) noexcept override { return slots_[slot].samples.memory; }

    void start(std::uint32_t index, const gpu::Work& work) override {
        const Library& gl = context_.gl();
        Slot& slot = slots_[index];
        // In the order of gpu::Place.
        const std::array buffers{slot.samples.name, slot.results.name, rows_, scratch_[0],
                                 scratch_[1]};
        gl.glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, slot.samples.name);
        for (const gpu::Dispatch& dispatch : work.dispatches) {
            if (dispatch.waits) await(make_fence());
            const Kernel& kernel = kernels_[dispatch.kernel];
            gl.glUseProgram(kernel.program);
            gl.glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 1,
                                buffers[static_cast<std::size_t>(dispatch.input)]);
            gl.glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 2,
                                buffers[static_cast<std::size_t>(dispatch.output)]);
            gl.glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 3, kernel.tables);
            gl.glBindBufferBase(GL_UNIFORM_BUFFER, 0, kernel.tables);
            gl.glUniform4uiv(0, 2, dispatch.arguments.data());
            // A kernel with another's buffers or numbers could write anywhere, the samples
            // included.
            gl.check("setting up a dispatch");
            gl.glDispatchCompute(dispatch.groups, 1, 1);
            gl.glMemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT |
                               GL_CLIENT_MAPPED_BUFFER_BARRIER_BIT_EXT);
        }
        slot.fence = make_fence();
    }

    const std::byte* finish(std::uint32_t index) override {
        await(std::exchange(slots_[index].fence, nullptr));
        return slots_[index].results.memory;
    }

private:
    struct Kernel {
        GLuint program = 0, tables = 0;
    };
    struct Mapped {
        GLuint name;
        std::byte* memory;
    };
    struct Slot {
        Mapped samples, results;
        GLsync fence = nullptr;
    };

    /// Behind all that has been dispatched, which it also sets going.
    GLsync make_fence() {
        const Library& gl = context_.gl();
        GLsync fence = gl.glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
        gl.glFlush();
        gl.check("a dispatch");
        return fence;
    }

    /// Also deletes it.
    void await(GLsync fence) {
        const Library& gl = context_.gl();
        const GLenum outcome = gl.glClientWaitSync(fence, 0, longest_wait.count());
        gl.glDeleteSync(fence);
        gl.check("waiting for a fence");
        if (outcome != GL_ALREADY_SIGNALED && outcome != GL_CONDITION_SATISFIED)
            throw std::runtime_error{"a batch's fence was never signalled"};
    }

    /// Leaves it bound.
    GLuint make_buffer(std::uint64_t bytes, const void* content = nullptr, GLbitfield access = 0) {
        const Library& gl = context_.gl();
        GLuint name = 0;
        gl.glGenBuffers(1, &name);
        gl.glBindBuffer(GL_SHADER_STORAGE_BUFFER, name);
        gl.glBufferStorageEXT(GL_SHADER_STORAGE_BUFFER, static_cast<GLsizeiptr>(bytes), content,
                              access);
        gl.check("making a buffer");
        return name;
    }

    Mapped make_mapped(std::uint64_t bytes, GLbitfield access) {
        const Library& gl = context_.gl();
        const GLuint name = make_buffer(bytes, nullptr, access | stays_mapped);
        void* const memory = gl.glMapBufferRange(
            GL_SHADER_STORAGE_BUFFER, 0, static_cast<GLsizeiptr>(bytes), access | stays_mapped);
        gl.check("glMapBufferRange");
        if (!memory) throw std::runtime_error{"glMapBufferRange gave no memory"};
        return {name, static_cast<std::byte*>(memory)};
    }

    Context context_;
    gpu::Limits limits_;
    std::vector<Kernel> kernels_;
    GLuint rows_ = 0;
    std::array<GLuint, 2> scratch_{};
    std::vector<Slot> slots_;
};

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
    const auto in_name = [&](const char* word) {
        return limits.name.find(word) != std::string::npos;
    };
    limits.is_gpu = std::ranges::none_of(software_renderers, in_name);
    // OpenGL ES does not tell. This is the board's Mali's.
    limits.compute_units = 4;
    limits.largest_group = number(GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS);
    limits.local_bytes = number(GL_MAX_COMPUTE_SHARED_MEMORY_SIZE);
    limits.largest_allocation = number(GL_MAX_SHADER_STORAGE_BLOCK_SIZE);
    limits.uniform_bytes = std::min<std::uint64_t>(number(GL_MAX_UNIFORM_BLOCK_SIZE), UINT32_MAX);
    return limits;
}

std::unique_ptr<gpu::Driver> make_driver(const Display& display) {
    return std::make_unique<GlesDriver>(display);
}

}  // namespace spectrad::gles
