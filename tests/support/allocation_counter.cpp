#include "allocation_counter.h"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <new>

namespace {

std::atomic<std::uint64_t> count{0};

void* allocate(std::size_t size, std::align_val_t alignment = {}) noexcept {
    ++count;
    void* memory = nullptr;
    const auto boundary = std::max(static_cast<std::size_t>(alignment), alignof(std::max_align_t));
    return posix_memalign(&memory, boundary, std::max<std::size_t>(size, 1)) == 0 ? memory
                                                                                  : nullptr;
}

void* or_throw(void* memory) { return memory ? memory : throw std::bad_alloc{}; }

}  // namespace

std::uint64_t spectrad::test::allocations() { return count; }

// Every form is replaced, since a sanitizer's own would not match ours.
using std::align_val_t, std::nothrow_t, std::size_t;
void* operator new(size_t size) { return or_throw(allocate(size)); }
void* operator new[](size_t size) { return or_throw(allocate(size)); }
void* operator new(size_t size, align_val_t to) { return or_throw(allocate(size, to)); }
void* operator new[](size_t size, align_val_t to) { return or_throw(allocate(size, to)); }
void* operator new(size_t size, const nothrow_t&) noexcept { return allocate(size); }
void* operator new[](size_t size, const nothrow_t&) noexcept { return allocate(size); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete[](void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t) noexcept { std::free(memory); }
void operator delete[](void* memory, size_t) noexcept { std::free(memory); }
void operator delete(void* memory, align_val_t) noexcept { std::free(memory); }
void operator delete[](void* memory, align_val_t) noexcept { std::free(memory); }
void operator delete(void* memory, size_t, align_val_t) noexcept { std::free(memory); }
void operator delete[](void* memory, size_t, align_val_t) noexcept { std::free(memory); }
