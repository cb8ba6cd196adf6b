#include "fakes/t760/queue.h"

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

using namespace t760;

namespace {

cl_ulong now_ns() {
    return std::chrono::nanoseconds{std::chrono::steady_clock::now().time_since_epoch()}.count();
}

/// What a queue's thread, its handle and its events share.
struct Progress {
    std::mutex mutex;
    std::condition_variable changed;
    std::deque<std::function<void()>> commands;
    std::uint64_t enqueued = 0, flushed = 0, finished = 0;
    bool released = false;

    std::uint64_t flush() {
        const std::lock_guard lock{mutex};
        changed.notify_all();
        return flushed = enqueued;
    }

    void wait_for(std::uint64_t number) {
        std::unique_lock lock{mutex};
        changed.wait(lock, [&] { return finished >= number; });
    }

    void serve() {
        std::unique_lock lock{mutex};
        for (;;) {
            changed.wait(lock, [&] { return finished < flushed || released; });
            if (finished == flushed) return;
            auto command = std::move(commands.front());
            commands.pop_front();
            lock.unlock();
            command();
            command = nullptr;
            lock.lock();
            ++finished;
            changed.notify_all();
        }
    }
};

struct Queue : Object {
    std::shared_ptr<Progress> progress = std::make_shared<Progress>();
    std::thread thread{&Progress::serve, progress};

    ~Queue() override {
        progress->flush();
        {
            const std::lock_guard lock{progress->mutex};
            progress->released = true;
        }
        progress->changed.notify_all();
        thread.join();
    }
};

struct Event : Object {
    std::shared_ptr<Progress> progress;
    std::uint64_t number = 0;
    cl_int outcome = CL_COMPLETE;  ///< These three are read only once the command has finished.
    cl_ulong start_ns = 0, end_ns = 0;

    cl_int status() const {
        const std::lock_guard lock{progress->mutex};
        if (progress->finished >= number) return outcome;
        return progress->flushed >= number ? CL_SUBMITTED : CL_QUEUED;
    }
};

using Events = std::vector<std::shared_ptr<Event>>;

Events find_events(cl_uint count, const cl_event* handles) {
    Events events;
    for (cl_uint k = 0; k < count; ++k) events.push_back(find<Event>(handles[k]));
    return events;
}

void wait_for_all(const Events& events) {
    for (const auto& event : events) event->progress->wait_for(event->number);
    for (const auto& event : events)
        if (event->status() < 0) throw Refusal{CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST};
}

}  // namespace

void t760::enqueue(const Order& order, const char* command, std::function<void()> work) {
    auto event = std::make_shared<Event>();
    const auto progress = event->progress = find<Queue>(order.queue)->progress;
    auto execute = [event, command, work = std::move(work),
                    waits = find_events(order.waits, order.wait_list)] {
        try {
            wait_for_all(waits);
            event->start_ns = now_ns();
            check(enter(command));
            work();
        } catch (const Refusal& refusal) {
            event->outcome = refusal.error;
        }
        event->end_ns = now_ns();
    };
    {
        const std::lock_guard lock{progress->mutex};
        event->number = ++progress->enqueued;
        progress->commands.emplace_back(std::move(execute));
    }
    if (order.blocks) {
        progress->flush();
        wait_for_all({event});
    }
    if (order.event) *order.event = hand_out<cl_event>(event);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id, cl_command_queue_properties,
                                      cl_int* error) {
    return create(__func__, error, [&] {
        find<Context>(context);
        return hand_out<cl_command_queue>(std::make_shared<Queue>());
    });
}

cl_int clFlush(cl_command_queue queue) {
    return call(__func__, [&] { find<Queue>(queue)->progress->flush(); });
}

cl_int clFinish(cl_command_queue queue) {
    return call(__func__, [&] {
        const auto progress = find<Queue>(queue)->progress;
        progress->wait_for(progress->flush());
    });
}

cl_int clWaitForEvents(cl_uint count, const cl_event* handles) {
    return call(__func__, [&] {
        if (count == 0) violate(CL_INVALID_VALUE, "a wait for no events");
        const auto events = find_events(count, handles);
        // The wait flushes, as OpenCL says. But until then the device stood idle.
        for (const auto& event : events)
            if (event->status() == CL_QUEUED) {
                violation(CL_SUCCESS, "a wait for work that was never flushed");
                event->progress->flush();
            }
        wait_for_all(events);
    });
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint waits, const cl_event* wait_list,
                                   cl_event* event) {
    return call(__func__, [&] { enqueue({queue, waits, wait_list, event}, "marker", [] {}); });
}

cl_int clGetEventInfo(cl_event event, cl_event_info what, size_t room, void* into, size_t* size) {
    return call(__func__, [&] {
        if (what != CL_EVENT_COMMAND_EXECUTION_STATUS) throw Refusal{CL_INVALID_VALUE};
        Answer{room, into, size}.as<cl_int>(find<Event>(event)->status());
    });
}

cl_int clGetEventProfilingInfo(cl_event handle, cl_profiling_info what, size_t room, void* into,
                               size_t* size) {
    return call(__func__, [&] {
        const auto event = find<Event>(handle);
        if (event->status() != CL_COMPLETE) throw Refusal{CL_PROFILING_INFO_NOT_AVAILABLE};
        Answer{room, into, size}.as<cl_ulong>(what == CL_PROFILING_COMMAND_END ? event->end_ns
                                                                               : event->start_ns);
    });
}
