#pragma once

#include <functional>

#include "fakes/t760/objects.h"

namespace t760 {

/// The arguments that every clEnqueue... function has.
struct Order {
    cl_command_queue queue;
    cl_uint waits;
    const cl_event* wait_list;
    cl_event* event;
    bool blocks = false;
};

/// Runs `work` on the queue's thread, once the queue is flushed. If it throws a Refusal, only its
/// own event tells: later commands run as if nothing had happened.
void enqueue(const Order& order, const char* command, std::function<void()> work);

}  // namespace t760
