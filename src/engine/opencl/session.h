#pragma once

#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "engine/opencl/device.h"

namespace spectrad::opencl {

template <class Object>
struct Release {
    cl_int(CL_API_CALL* call)(Object) = nullptr;

    // A failure leaves nothing to be done: the object is given up either way.
    void operator()(Object object) const noexcept { call(object); }
};

/// Owns one reference to an OpenCL object.
template <class Object>
using Handle = std::unique_ptr<std::remove_pointer_t<Object>, Release<Object>>;

using Context = Handle<cl_context>;
using Queue = Handle<cl_command_queue>;
using Buffer = Handle<cl_mem>;
using Program = Handle<cl_program>;
using Kernel = Handle<cl_kernel>;
using Event = Handle<cl_event>;

/// Calls one of the clCreate functions, whose last parameter receives the status.
template <class Object, class Create, class... Args>
Handle<Object> create(std::string_view name, Create call, cl_int(CL_API_CALL* release)(Object),
                      Args... args) {
    cl_int status = CL_SUCCESS;
    Object object = call(args..., &status);
    check(status, name);
    if (!object) throw OpenclError{std::string{name} + " gave no object"};
    return {object, {release}};
}

/// A context on one device.
class Session {
public:
    explicit Session(const Device& device);

    const Device& device() const { return device_; }
    const Library& cl() const { return *device_.library; }
    cl_context context() const { return context_.get(); }

    Queue make_queue() const;
    Buffer make_buffer(cl_mem_flags flags, std::uint64_t bytes,
                       const void* content = nullptr) const;
    /// A buffer that kernels only read.
    Buffer make_table(std::span<const std::uint32_t> words) const;

private:
    Device device_;
    Context context_;
};

/// The commands of one batch. A driver may report a failure only on a command's event, and run the
/// later commands all the same, so every event is kept and looked at.
class Commands {
public:
    Commands(const Library& cl, std::size_t capacity) : cl_{&cl} { pending_.reserve(capacity); }

    /// Calls `enqueue(cl_event*)`, which returns a status. `name` is a string literal.
    template <class Enqueue>
    cl_event add(std::string_view name, Enqueue&& enqueue) {
        cl_event event = nullptr;
        check(enqueue(&event), name);
        pending_.push_back({name, Event{event, {cl_->clReleaseEvent}}});
        return event;
    }

    /// Waits for them all and forgets them. Throws for the first that failed. The queues must have
    /// been flushed.
    void finish();

private:
    struct Pending {
        std::string_view name;
        Event event;
    };

    const Library* cl_;
    std::vector<Pending> pending_;
};

}  // namespace spectrad::opencl
