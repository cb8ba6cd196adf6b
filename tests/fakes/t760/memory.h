#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "fakes/t760/objects.h"

namespace t760 {

class Mapping;

/// Memory on the device. The host never sees it: data moves at map and unmap, and only then.
struct Buffer : Object {
    Buffer(cl_mem_flags with_flags, std::size_t bytes);
    ~Buffer() override;

    void read(std::size_t offset, std::size_t bytes, void* into) const;
    void write(std::size_t offset, std::size_t bytes, const void* from) const;
    bool is_mapped();

    const cl_mem_flags flags;
    const std::size_t size;
    cl_mem real;
    std::atomic<bool> holds_input;  ///< The host has written to it, so it is no result to spoil.
    std::mutex mutex;
    std::map<void*, std::shared_ptr<Mapping>> mappings;
};

}  // namespace t760
