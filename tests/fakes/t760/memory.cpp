#include "fakes/t760/memory.h"

#include <sys/mman.h>

#include <deque>
#include <span>

#include "fakes/t760/pocl.h"
#include "fakes/t760/queue.h"

using namespace t760;

namespace {

/// Reads as NaN, so that anything computed from memory that was never written shows.
constexpr int garbage = 0xff;

/// Keeps the addresses of recent mappings unusable, so that a stale pointer crashes.
void retire(void* address, std::size_t size) {
    struct Retired {
        std::mutex mutex;
        std::deque<std::pair<void*, std::size_t>> regions;
        std::size_t bytes = 0;
    };
    static auto& retired = *new Retired;
    ::mprotect(address, size, PROT_NONE);
    ::madvise(address, size, MADV_DONTNEED);
    const std::lock_guard lock{retired.mutex};
    retired.regions.emplace_back(address, size);
    retired.bytes += size;
    while (retired.regions.size() > 256 || retired.bytes > (std::size_t{256} << 20)) {
        const auto [oldest, length] = retired.regions.front();
        ::munmap(oldest, length);
        retired.bytes -= length;
        retired.regions.pop_front();
    }
}

std::shared_ptr<Buffer> find_range(cl_mem handle, std::size_t offset, std::size_t size) {
    auto buffer = find<Buffer>(handle);
    if (size == 0 || offset > buffer->size || size > buffer->size - offset)
        violate(CL_INVALID_VALUE, "a range that is empty or outside its buffer");
    return buffer;
}

}  // namespace

/// Pages that can be touched only from the end of the map command to the call that unmaps them.
class t760::Mapping {
public:
    Mapping(cl_map_flags flags, std::size_t offset, std::size_t size)
        : flags_{flags},
          offset_{offset},
          size_{size},
          address_{::mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)} {
        if (address_ == MAP_FAILED) throw Refusal{CL_MAP_FAILURE};
    }
    ~Mapping() { retire(address_, size_); }

    void* address() const { return address_; }

    void open(const Buffer& buffer) {
        const std::lock_guard lock{mutex_};
        if (closed_) return;
        ::mprotect(address_, size_, PROT_READ | PROT_WRITE);
        if (flags_ & CL_MAP_WRITE_INVALIDATE_REGION)
            std::memset(address_, garbage, size_);
        else
            buffer.read(offset_, size_, address_);
        if (flags_ == CL_MAP_READ) ::mprotect(address_, size_, PROT_READ);
        opened_ = true;
    }

    void close() {
        const std::lock_guard lock{mutex_};
        const auto* bytes = static_cast<const char*>(address_);
        if (opened_ && flags_ != CL_MAP_READ) written_.assign(bytes, size_);
        ::mprotect(address_, size_, PROT_NONE);
        closed_ = true;
    }

    void write_back(const Buffer& buffer) const {
        if (!written_.empty()) buffer.write(offset_, size_, written_.data());
    }

private:
    cl_map_flags flags_;
    std::size_t offset_, size_;
    void* address_;
    std::mutex mutex_;
    bool opened_ = false, closed_ = false;
    std::string written_;
};

Buffer::Buffer(cl_mem_flags with_flags, std::size_t bytes)
    : flags{with_flags}, size{bytes}, holds_input{(flags & CL_MEM_READ_ONLY) != 0} {
    cl_int error = CL_SUCCESS;
    std::string fill(size, static_cast<char>(garbage));
    real = pocl().api->clCreateBuffer(pocl().context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                                      size, fill.data(), &error);
    check(error);
}

Buffer::~Buffer() { pocl().api->clReleaseMemObject(real); }

void Buffer::read(std::size_t offset, std::size_t bytes, void* into) const {
    check(pocl().api->clEnqueueReadBuffer(pocl().queue, real, CL_TRUE, offset, bytes, into, 0,
                                          nullptr, nullptr));
    if (holds_input || !spoils_result()) return;
    for (float& value : std::span{static_cast<float*>(into), bytes / sizeof(float)}) value *= 1.25F;
}

void Buffer::write(std::size_t offset, std::size_t bytes, const void* from) const {
    check(pocl().api->clEnqueueWriteBuffer(pocl().queue, real, CL_TRUE, offset, bytes, from, 0,
                                           nullptr, nullptr));
}

bool Buffer::is_mapped() {
    const std::lock_guard lock{mutex};
    return !mappings.empty();
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host,
                      cl_int* error) {
    return create(__func__, error, [&] {
        find<Context>(context);
        if (size == 0 || size > largest_allocation) throw Refusal{CL_INVALID_BUFFER_SIZE};
        if (flags & CL_MEM_USE_HOST_PTR)
            violate(CL_INVALID_VALUE, "CL_MEM_USE_HOST_PTR, which the driver copies at every map");
        auto buffer = std::make_shared<Buffer>(flags, size);
        if (flags & CL_MEM_COPY_HOST_PTR) buffer->write(0, size, host);
        return hand_out<cl_mem>(buffer);
    });
}

void* clEnqueueMapBuffer(cl_command_queue queue, cl_mem handle, cl_bool blocks, cl_map_flags flags,
                         size_t offset, size_t size, cl_uint waits, const cl_event* wait_list,
                         cl_event* event, cl_int* error) {
    return create(__func__, error, [&] {
        const auto buffer = find_range(handle, offset, size);
        if (!(buffer->flags & CL_MEM_ALLOC_HOST_PTR))
            violate(CL_MAP_FAILURE, "a map of a buffer without CL_MEM_ALLOC_HOST_PTR");
        if (flags != CL_MAP_READ) buffer->holds_input = true;
        const auto mapping = std::make_shared<Mapping>(flags, offset, size);
        enqueue({queue, waits, wait_list, event, blocks == CL_TRUE}, "map",
                [=] { mapping->open(*buffer); });
        const std::lock_guard lock{buffer->mutex};
        buffer->mappings[mapping->address()] = mapping;
        return mapping->address();
    });
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem handle, void* address, cl_uint waits,
                               const cl_event* wait_list, cl_event* event) {
    return call(__func__, [&] {
        const auto buffer = find<Buffer>(handle);
        const std::lock_guard lock{buffer->mutex};
        const auto entry = buffer->mappings.extract(address);
        if (!entry) violate(CL_INVALID_VALUE, "an unmap of an address that is not mapped");
        entry.mapped()->close();
        enqueue({queue, waits, wait_list, event}, "unmap",
                [buffer, mapping = entry.mapped()] { mapping->write_back(*buffer); });
    });
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem handle, cl_bool blocks, size_t offset,
                           size_t size, void* into, cl_uint waits, const cl_event* wait_list,
                           cl_event* event) {
    return call(__func__, [&] {
        enqueue(
            {queue, waits, wait_list, event, blocks == CL_TRUE}, "copy",
            [=, buffer = find_range(handle, offset, size)] { buffer->read(offset, size, into); });
    });
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem handle, cl_bool blocks, size_t offset,
                            size_t size, const void* from, cl_uint waits, const cl_event* wait_list,
                            cl_event* event) {
    return call(__func__, [&] {
        const auto buffer = find_range(handle, offset, size);
        buffer->holds_input = true;
        count(&Counters::bytes_copied_to_device, "copy", size);
        enqueue({queue, waits, wait_list, event, blocks == CL_TRUE}, "copy",
                [=] { buffer->write(offset, size, from); });
    });
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                           size_t to_offset, size_t size, cl_uint waits, const cl_event* wait_list,
                           cl_event* event) {
    return call(__func__, [&] {
        const auto source = find_range(from, from_offset, size);
        const auto target = find_range(to, to_offset, size);
        count(&Counters::bytes_copied_to_device, "copy", size);
        enqueue({queue, waits, wait_list, event}, "copy", [=] {
            std::string bytes(size, 0);
            source->read(from_offset, size, bytes.data());
            target->write(to_offset, size, bytes.data());
        });
    });
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem handle, const void* pattern,
                           size_t pattern_size, size_t offset, size_t size, cl_uint waits,
                           const cl_event* wait_list, cl_event* event) {
    return call(__func__, [&] {
        std::string bytes;
        while (bytes.size() < size) bytes.append(static_cast<const char*>(pattern), pattern_size);
        enqueue({queue, waits, wait_list, event}, "copy",
                [=, buffer = find_range(handle, offset, size)] {
                    buffer->write(offset, size, bytes.data());
                });
    });
}
