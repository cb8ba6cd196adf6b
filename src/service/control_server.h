#pragma once

#include <list>

#include "config/config.h"
#include "service/listener.h"

namespace spectrad {

class ZmqContext;

/// Carries control requests and replies over ZeroMQ. Event loop only.
///
/// ZeroMQ bounds neither its connections nor the parts of a message, so a client could make it use
/// any amount of memory. Clients are therefore accepted here, and their bytes counted as they are
/// passed on to a REP socket that each has to itself.
class ControlServer {
public:
    using Reply = std::function<void(const std::string&)>;
    /// Must call `reply` once, now or later, on the event loop.
    using Handler = std::function<void(const std::vector<std::string>& parts, Reply reply)>;

    ControlServer(EventLoop& loop, Handler handler);
    ~ControlServer();

    /// Clients that the new settings might not admit are cut off, once they have any reply that
    /// they await. Throws as Listener::move_to() does.
    void configure(const std::optional<config::ControlSettings>& settings);

private:
    class Connection;

    void accept(FileDescriptor client);

    EventLoop& loop_;
    const Handler handler_;
    std::optional<config::ControlSettings> settings_;
    std::unique_ptr<ZmqContext> context_;  ///< Not the outputs', whose thread must not be delayed.
    std::list<std::shared_ptr<Connection>> connections_;  ///< The oldest first.
    Listener listener_;
};

}  // namespace spectrad
