#pragma once

#include <list>

#include "service/listener.h"

namespace spectrad {

struct HttpResponse {
    unsigned status = 200;
    std::string body;
    std::string content_type = "text/plain; charset=utf-8";
};

/// Answers one GET or HEAD on each connection, within fixed limits. Event loop only.
class HttpServer {
public:
    using Respond = std::function<void(HttpResponse)>;
    /// `path` has no query. It must call `respond` once, now or later, on the event loop.
    using Handler = std::function<void(std::string_view path, Respond respond)>;

    HttpServer(EventLoop& loop, Handler handler);
    ~HttpServer();

    /// See Listener::move_to().
    void move_to(const std::optional<std::string>& address) { listener_.move_to(address); }

private:
    class Connection;

    void accept(const FileDescriptor& client);

    EventLoop& loop_;
    const Handler handler_;
    std::list<std::shared_ptr<Connection>> connections_;  ///< The oldest first.
    Listener listener_;
};

}  // namespace spectrad
