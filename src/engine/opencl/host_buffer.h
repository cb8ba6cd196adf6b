#pragma once

#include "engine/opencl/session.h"

namespace spectrad::opencl {

/// A buffer in memory that the driver allocates on the host, and its mapping if it has one.
/// The queue must outlive it.
class HostBuffer {
public:
    HostBuffer(const Session& session, cl_command_queue queue, cl_mem_flags flags,
               std::uint64_t bytes)
        : cl_{session.cl()},
          queue_{queue},
          buffer_{session.make_buffer(flags | CL_MEM_ALLOC_HOST_PTR, bytes)},
          bytes_{static_cast<std::size_t>(bytes)} {}
    HostBuffer(const HostBuffer&) = delete;
    HostBuffer& operator=(const HostBuffer&) = delete;

    ~HostBuffer() {
        // Nothing more can be done about a failure here.
        if (mapped_) cl_.clEnqueueUnmapMemObject(queue_, get(), mapped_, 0, nullptr, nullptr);
        cl_.clFlush(queue_);
        cl_.clFinish(queue_);
    }

    cl_mem get() const { return buffer_.get(); }
    std::size_t bytes() const { return bytes_; }
    /// Usable once the commands given to map() have finished. It may differ after every map().
    void* mapped() const { return mapped_; }

    /// Maps the first `bytes`, without blocking.
    void map(cl_map_flags flags, std::size_t bytes, Commands& commands) {
        commands.add("clEnqueueMapBuffer", [&](cl_event* event) {
            cl_int status = CL_SUCCESS;
            void* address = cl_.clEnqueueMapBuffer(queue_, get(), CL_FALSE, flags, 0, bytes, 0,
                                                   nullptr, event, &status);
            if (status == CL_SUCCESS) mapped_ = address;
            return status;
        });
    }

    /// Does nothing if it is not mapped.
    void unmap(Commands& commands) {
        if (!mapped_) return;
        commands.add("clEnqueueUnmapMemObject", [&](cl_event* event) {
            return cl_.clEnqueueUnmapMemObject(queue_, get(), mapped_, 0, nullptr, event);
        });
        mapped_ = nullptr;
    }

private:
    const Library& cl_;
    cl_command_queue queue_;
    Buffer buffer_;
    std::size_t bytes_;
    void* mapped_ = nullptr;
};

}  // namespace spectrad::opencl
