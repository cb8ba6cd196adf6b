#include "service/event_loop.h"

// Boost 1.74's Asio uses std::exchange without including it.
#include <utility>

// Keep this block apart, so that it is not sorted ahead.
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <csignal>
#include <map>

namespace spectrad {

namespace asio = boost::asio;

struct EventLoop::Parts {
    void await_signal() {
        signals.async_wait([this](const auto& error, int number) {
            if (error) return;
            await_signal();
            signal_handlers.at(number)();
        });
    }

    asio::io_context context;
    asio::signal_set signals{context};
    std::map<int, Handler> signal_handlers;
};

EventLoop::EventLoop() : parts_{std::make_unique<Parts>()} { parts_->await_signal(); }

EventLoop::~EventLoop() = default;

void EventLoop::run() { parts_->context.run(); }

void EventLoop::stop() { parts_->context.stop(); }

void EventLoop::post(Handler handler) { asio::post(parts_->context, std::move(handler)); }

void EventLoop::on_signal(int number, Handler handler) {
    parts_->signal_handlers[number] = std::move(handler);
    parts_->signals.add(number);
    // The daemon outlives SIGHUP, which must not make a call fail on whichever thread it lands.
    struct sigaction action {};
    ::sigaction(number, nullptr, &action);
    action.sa_flags |= SA_RESTART;
    ::sigaction(number, &action, nullptr);
}

asio::io_context& EventLoop::context() { return parts_->context; }

struct Timer::Wait {
    asio::steady_timer timer;
};

void Timer::start(SteadyClock::duration delay, EventLoop::Handler handler) {
    wait_ = std::make_shared<Wait>(Wait{asio::steady_timer{loop_.context(), delay}});
    wait_->timer.async_wait(
        [wait = std::weak_ptr{wait_}, handler = std::move(handler)](const auto&) {
            if (!wait.expired()) handler();
        });
}

struct ReadWatch::Wait {
    static void arm(const std::shared_ptr<Wait>& wait) {
        if (!wait->descriptor.is_open()) return;
        wait->descriptor.async_wait(asio::posix::descriptor_base::wait_read, [wait](const auto&) {
            if (wait->descriptor.is_open()) wait->handler();
            arm(wait);
        });
    }

    asio::posix::stream_descriptor descriptor;
    EventLoop::Handler handler;
};

ReadWatch::ReadWatch(EventLoop& loop, int descriptor, EventLoop::Handler handler)
    : wait_{std::make_shared<Wait>(Wait{{loop.context(), descriptor}, std::move(handler)})} {
    Wait::arm(wait_);
}

ReadWatch::~ReadWatch() { wait_->descriptor.release(); }

}  // namespace spectrad
