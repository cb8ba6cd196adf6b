#pragma once

#include <optional>
#include <string>

#include "core/file_descriptor.h"
#include "service/event_loop.h"

namespace spectrad {

/// A socket that listens at an address such as Listener takes. Throws std::system_error.
FileDescriptor listen_on(const std::string& address);

/// A listening socket that can move. It accepts at a bounded rate, so that a flood of connections
/// waits in the kernel rather than take a core from the pipelines. Event loop only.
class Listener {
public:
    /// It is given each connection, non-blocking. If it throws, that connection is dropped.
    using Handler = std::function<void(FileDescriptor)>;

    Listener(EventLoop& loop, Handler handler)
        : loop_{loop}, handler_{std::move(handler)}, pause_{loop} {}
    ~Listener() { close(); }

    /// Takes tcp://HOST:PORT, ipc://PATH, or none. A socket file is open to its user and group
    /// only. Throws if the address cannot be had, and may then be listening nowhere.
    void move_to(const std::optional<std::string>& address);
    /// Likewise, with a socket that listen_on() has made for that address.
    void adopt(const std::string& address, FileDescriptor socket);

private:
    void close() noexcept;
    void watch();
    void accept();

    EventLoop& loop_;
    const Handler handler_;
    std::optional<std::string> address_;
    FileDescriptor socket_;
    std::optional<ReadWatch> watch_;
    Timer pause_;
    SteadyClock::time_point period_end_;
    int accepted_in_period_ = 0;
};

}  // namespace spectrad
