#include "engine/opencl/session.h"

#include <array>

namespace spectrad::opencl {
namespace {

Context make_context(const Device& device) {
    const Library& cl = *device.library;
    const std::array<cl_context_properties, 3> properties{
        CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(device.platform), 0};
    return create("clCreateContext", cl.clCreateContext, cl.clReleaseContext, properties.data(), 1U,
                  &device.id, nullptr, nullptr);
}

}  // namespace

Session::Session(const Device& device) : device_{device}, context_{make_context(device)} {}

Queue Session::make_queue() const {
    return create("clCreateCommandQueue", cl().clCreateCommandQueue, cl().clReleaseCommandQueue,
                  context(), device_.id, cl_command_queue_properties{0});
}

Buffer Session::make_buffer(cl_mem_flags flags, std::uint64_t bytes, const void* content) const {
    return create("clCreateBuffer", cl().clCreateBuffer, cl().clReleaseMemObject, context(), flags,
                  static_cast<std::size_t>(bytes), const_cast<void*>(content));
}

Buffer Session::make_table(std::span<const std::uint32_t> words) const {
    return make_buffer(CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, words.size_bytes(), words.data());
}

void Commands::finish() {
    if (pending_.empty()) return;
    // Each command waits for those before it, so one wait covers them all.
    cl_event last = pending_.back().event.get();
    const cl_int waited = cl_->clWaitForEvents(1, &last);
    if (waited != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) check(waited, "clWaitForEvents");
    for (const Pending& command : pending_) {
        cl_event event = command.event.get();
        cl_int outcome = CL_COMPLETE;
        check(cl_->clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof outcome,
                                  &outcome, nullptr),
              "clGetEventInfo");
        // Drivers do not all publish the statuses in order.
        if (outcome > CL_COMPLETE) outcome = cl_->clWaitForEvents(1, &event);
        if (outcome != CL_COMPLETE)
            throw OpenclError{command.name, outcome, "reported by its event"};
    }
    check(waited, "clWaitForEvents");
    pending_.clear();
}

}  // namespace spectrad::opencl
