#include "fakes/t760/objects.h"

#include <map>
#include <mutex>

namespace t760 {
namespace {

struct Registry {
    struct Entry {
        std::shared_ptr<Object> object;
        unsigned references;
    };
    std::mutex mutex;
    std::map<const void*, Entry> entries;
    // Handles are never reused, so that a stale one is always caught.
    std::uintptr_t next_handle = 0x1000;
};

Registry& registry() {
    static auto* const registry = new Registry;
    return *registry;
}

// An injected failure still takes effect: a caller can do nothing about it, and leaks stay visible.
cl_int add_reference(std::string_view name, const void* handle, int change) {
    const cl_int injected = enter(name);
    std::shared_ptr<Object> last;  // Destroyed after the lock is gone.
    const std::lock_guard lock{registry().mutex};
    const auto entry = registry().entries.find(handle);
    if (entry == registry().entries.end())
        return violation(CL_INVALID_VALUE, std::string{name} + " of a null or released handle");
    if ((entry->second.references += change) == 0) {
        last = std::move(entry->second.object);
        registry().entries.erase(entry);
    }
    return injected;
}

}  // namespace

void* add_object(std::shared_ptr<Object> object) {
    const std::lock_guard lock{registry().mutex};
    auto* handle = reinterpret_cast<void*>(registry().next_handle += 8);
    registry().entries[handle] = {std::move(object), 1};
    return handle;
}

std::shared_ptr<Object> find_object(const void* handle) {
    const std::lock_guard lock{registry().mutex};
    const auto entry = registry().entries.find(handle);
    return entry == registry().entries.end() ? nullptr : entry->second.object;
}

std::uint64_t live_objects() {
    const std::lock_guard lock{registry().mutex};
    return registry().entries.size();
}

}  // namespace t760

using t760::add_reference;

cl_int clRetainContext(cl_context it) { return add_reference(__func__, it, 1); }
cl_int clRetainCommandQueue(cl_command_queue it) { return add_reference(__func__, it, 1); }
cl_int clRetainMemObject(cl_mem it) { return add_reference(__func__, it, 1); }
cl_int clRetainProgram(cl_program it) { return add_reference(__func__, it, 1); }
cl_int clRetainKernel(cl_kernel it) { return add_reference(__func__, it, 1); }
cl_int clRetainEvent(cl_event it) { return add_reference(__func__, it, 1); }
cl_int clReleaseContext(cl_context it) { return add_reference(__func__, it, -1); }
cl_int clReleaseCommandQueue(cl_command_queue it) { return add_reference(__func__, it, -1); }
cl_int clReleaseMemObject(cl_mem it) { return add_reference(__func__, it, -1); }
cl_int clReleaseProgram(cl_program it) { return add_reference(__func__, it, -1); }
cl_int clReleaseKernel(cl_kernel it) { return add_reference(__func__, it, -1); }
cl_int clReleaseEvent(cl_event it) { return add_reference(__func__, it, -1); }
