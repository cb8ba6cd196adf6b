#pragma once

#include <functional>
#include <memory>

#include "core/background.h"
#include "core/clock.h"

namespace boost::asio {
class io_context;
}

namespace spectrad {

/// The daemon's Asio loop, behind a header that is cheap to include.
///
/// A handler must wait for nothing, so that a signal is always heard. That rules out the log too,
/// which may be a full pipe: see in_background(). Only post() and stop() are for other threads.
class EventLoop {
public:
    using Handler = std::function<void()>;

    EventLoop();
    ~EventLoop();

    void run();
    void stop();
    void post(Handler handler);
    void on_signal(int number, Handler handler);

    boost::asio::io_context& context();

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

/// Calls a handler once, unless it is first started again, cancelled or destroyed.
class Timer {
public:
    explicit Timer(EventLoop& loop) : loop_{loop} {}

    void start(SteadyClock::duration delay, EventLoop::Handler handler);
    void cancel() noexcept { wait_.reset(); }

private:
    struct Wait;
    EventLoop& loop_;
    std::shared_ptr<Wait> wait_;
};

/// Calls a handler whenever a descriptor can be read. The descriptor must outlive it, and the
/// handler may destroy it.
class ReadWatch {
public:
    ReadWatch(EventLoop& loop, int descriptor, EventLoop::Handler handler);
    ReadWatch(const ReadWatch&) = delete;
    ReadWatch& operator=(const ReadWatch&) = delete;
    ~ReadWatch();

private:
    struct Wait;
    std::shared_ptr<Wait> wait_;
};

}  // namespace spectrad
