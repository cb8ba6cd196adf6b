#pragma once

#include "service/http_server.h"

namespace spectrad::web {

/// The server's end of a WebSocket, within a fixed budget of memory. Event loop only.
class WebSocket {
public:
    /// None is called from within a member function, and each may destroy the socket.
    struct Handlers {
        std::function<void(std::string_view message)> received;
        std::function<void()> closed;
        std::function<void()> drained;  ///< All that was sent has gone to the system.
    };
    /// `bulk` is binary, but has the room of text.
    enum class Kind { text, binary, bulk };
    using Message = std::shared_ptr<const std::string>;

    /// Answers the handshake. A peer that then answers no ping for 30 s is cut off.
    WebSocket(EventLoop& loop, const FileDescriptor& client, const HttpRequest& request,
              Handlers handlers);
    WebSocket(const WebSocket&) = delete;
    WebSocket& operator=(const WebSocket&) = delete;
    ~WebSocket();

    /// Text has room for longer than binary, so that status still reaches a peer that is slow.
    bool has_room_for(Kind kind) const noexcept;
    bool is_drained() const noexcept;
    /// Drops the message if there is no room for it.
    void send(Kind kind, Message message);
    /// Closes it for a fault of the peer's. `reason` is at most 120 bytes.
    void refuse(std::string_view reason);

private:
    class Stream;
    std::shared_ptr<Stream> stream_;
};

}  // namespace spectrad::web
