#pragma once

#include <CL/cl.h>

#include <cstring>
#include <memory>
#include <type_traits>

#include "fakes/t760/control.h"

namespace t760 {

/// What a handle stands for. Commands share ownership, as they do in a driver.
struct Object {
    virtual ~Object() = default;
};

struct Context : Object {};

/// Thrown inside a call to make it return that error.
struct Refusal {
    cl_int error;
};

[[noreturn]] inline void violate(cl_int error, const std::string& what) {
    throw Refusal{violation(error, what)};
}

inline void check(cl_int error) {
    if (error != CL_SUCCESS) throw Refusal{error};
}

void* add_object(std::shared_ptr<Object> object);
std::shared_ptr<Object> find_object(const void* handle);
std::uint64_t live_objects();

template <class Handle>
Handle hand_out(std::shared_ptr<Object> object) {
    return static_cast<Handle>(add_object(std::move(object)));
}

template <class Kind>
std::shared_ptr<Kind> find(const void* handle) {
    auto object = std::dynamic_pointer_cast<Kind>(find_object(handle));
    if (!object) violate(CL_INVALID_VALUE, "a handle is null, released or of another kind");
    return object;
}

/// The frame of an entry point that returns an error code.
template <class Body>
cl_int call(std::string_view name, Body&& body) {
    try {
        check(enter(name));
        body();
        return CL_SUCCESS;
    } catch (const Refusal& refusal) {
        return refusal.error;
    }
}

/// The frame of an entry point that returns a handle or an address.
template <class Body>
auto create(std::string_view name, cl_int* error, Body&& body) {
    decltype(body()) result = nullptr;
    const cl_int code = call(name, [&] { result = body(); });
    if (error) *error = code;
    return result;
}

/// Where a clGet...Info call wants its answer.
struct Answer {
    std::size_t room;
    void* into;
    std::size_t* size;

    void bytes(const void* value, std::size_t length) const {
        if (into && room < length) violate(CL_INVALID_VALUE, "no room for a query's answer");
        if (into) std::memcpy(into, value, length);
        if (size) *size = length;
    }
    void text(const std::string& value) const { bytes(value.c_str(), value.size() + 1); }
    template <class Value>
    void as(const std::type_identity_t<Value>& value) const {
        bytes(&value, sizeof(Value));  // NOLINT(bugprone-sizeof-expression): handles are pointers.
    }
};

cl_device_id the_device();

inline constexpr std::size_t most_items_in_group = 64;
inline constexpr cl_ulong local_memory_bytes = 32'768;
inline constexpr cl_ulong largest_allocation = 527'471'616;

}  // namespace t760
