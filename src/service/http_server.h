#pragma once

#include <list>
#include <vector>

#include "service/listener.h"

namespace spectrad {

using HttpFields = std::vector<std::pair<std::string, std::string>>;

struct HttpRequest {
    /// The first of that name, which is given in lower case.
    std::optional<std::string_view> field(std::string_view name) const;
    /// The query's first of that name, decoded. Empty if there is none.
    std::string parameter(std::string_view name) const;
    bool only_reads() const { return method == "GET" || method == "HEAD"; }

    std::string path;   ///< Without the query.
    HttpFields fields;  ///< Their names are in lower case.
    std::string method = "GET", query;
    std::string body;  ///< Only a POST has one.
};

struct HttpResponse {
    unsigned status = 200;
    std::string body;
    std::string content_type = "text/plain; charset=utf-8";
    HttpFields fields;
    /// If set, nothing is sent: it is lent the connection, to duplicate. It may throw.
    std::function<void(const FileDescriptor&)> take_over;
};

/// Answers one request on each connection, within fixed limits. Event loop only.
class HttpServer {
public:
    using Respond = std::function<void(HttpResponse)>;
    /// It must call `respond` once, now or later, on the event loop.
    using Handler = std::function<void(const HttpRequest& request, Respond respond)>;

    HttpServer(EventLoop& loop, Handler handler);
    ~HttpServer();

    /// See Listener::move_to().
    void move_to(const std::optional<std::string>& address) { listener_.move_to(address); }
    void adopt(const std::string& address, FileDescriptor socket) {
        listener_.adopt(address, std::move(socket));
    }

private:
    class Connection;

    void accept(const FileDescriptor& client);

    EventLoop& loop_;
    const Handler handler_;
    std::list<std::shared_ptr<Connection>> connections_;  ///< The oldest first.
    Listener listener_;
};

}  // namespace spectrad
