#pragma once

#include <string>

#include "core/file_descriptor.h"

namespace spectrad::watch {

/// The terminal on standard output, taken over until this is destroyed. It never blocks, and while
/// it lives it deals with the signals that end, stop or resize a program. There can be only one.
class Terminal {
public:
    /// Whether standard output is a terminal that can move its cursor, and ours to draw on.
    static bool is_at_hand();

    Terminal();
    Terminal(const Terminal&) = delete;
    Terminal& operator=(const Terminal&) = delete;
    ~Terminal();

    struct News {
        bool quit = false;
        bool wiped = false;  ///< The screen must be drawn afresh.
        std::string keys;
    };
    /// Call whenever a descriptor below is ready, and several times a second.
    News tend();

    /// Whether all that was sent has gone, and more may be.
    bool is_ready() const { return entered_ && unsent_.empty(); }
    void send(std::string text);

    struct Size {
        int width, height;
    };
    static Size size();

    // To wait on. Each is -1 when there is nothing to wait for.
    int signals() const { return signals_.get(); }
    int keyboard() const;
    int blocked_output() const;

private:
    void enter();
    void leave() noexcept;
    void suspend();
    void take_signals(News& news);
    /// False if the terminal has gone.
    bool flush() noexcept;

    FileDescriptor signals_;
    bool entered_ = false;

    std::string unsent_;
};

}  // namespace spectrad::watch
