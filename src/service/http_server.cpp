#include "service/http_server.h"

#include <fcntl.h>

// Boost 1.74's Asio uses std::exchange without including it.
#include <utility>

// Keep this block apart, so that it is not sorted ahead.
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/beast/core/flat_static_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>

#include "core/text.h"

namespace spectrad {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using Error = boost::system::error_code;
using Protocol = asio::generic::stream_protocol;

constexpr std::size_t most_http_connections = 32;
constexpr std::size_t longest_header = 8192;
constexpr std::chrono::seconds longest_life{5};

}  // namespace

std::optional<std::string_view> HttpRequest::field(std::string_view name) const {
    for (const auto& [known, value] : fields)
        if (known == name) return value;
    return std::nullopt;
}

class HttpServer::Connection : public std::enable_shared_from_this<Connection> {
public:
    Connection(HttpServer& server, const FileDescriptor& client)
        : server_{server}, socket_{server.loop_.context().get_executor()}, deadline_{server.loop_} {
        // The protocol matters only to a socket that is yet to be opened.
        socket_.assign(Protocol{AF_UNSPEC, 0}, ::fcntl(client.get(), F_DUPFD_CLOEXEC, 0));
        parser_.header_limit(longest_header);
    }

    void start() {
        deadline_.start(longest_life, [this] { close(); });
        http::async_read_header(
            socket_, input_, parser_,
            [self = shared_from_this()](Error error, std::size_t) { self->on_header(error); });
    }

    void close() {
        Error ignored;
        socket_.close(ignored);
        deadline_.cancel();
        server_.connections_.remove(shared_from_this());
    }

private:
    void on_header(Error error) {
        if (!socket_.is_open() || error == http::error::end_of_stream) return close();
        if (error == http::error::header_limit || error == http::error::buffer_overflow)
            return respond({431, "the request's header is longer than 8 KiB\n"});
        if (error) return respond({400, "this is not an HTTP request without a body\n"});
        const auto& request = parser_.get();
        if (request.method() != http::verb::get && request.method() != http::verb::head) {
            response_.set(http::field::allow, "GET, HEAD");
            return respond({405, "only GET and HEAD are served\n"});
        }
        const std::string_view target{request.target().data(), request.target().size()};
        HttpRequest plain{std::string{target.substr(0, target.find('?'))}};
        for (const auto& field : request)
            plain.fields.emplace_back(lower_case(std::string{field.name_string()}),
                                      std::string{field.value()});
        server_.handler_(plain, [weak = weak_from_this()](HttpResponse response) {
            if (const auto self = weak.lock()) self->respond(std::move(response));
        });
    }

    void hand_over(const HttpResponse& response) {
        try {
            response.take_over(FileDescriptor{socket_.release()});
        } catch (const std::exception&) {
            // Out of memory or descriptors: the client sees its connection close.
        }
        close();
    }

    void respond(HttpResponse response) {
        if (response.take_over) return hand_over(response);
        response_.result(response.status);
        for (const auto& [name, value] : response.fields) response_.set(name, value);
        response_.set(http::field::content_type, response.content_type);
        response_.set(http::field::cache_control, "no-store");
        response_.set("X-Content-Type-Options", "nosniff");
        response_.keep_alive(false);
        response_.content_length(response.body.size());
        if (parser_.get().method() != http::verb::head) response_.body() = std::move(response.body);
        http::async_write(socket_, response_,
                          [self = shared_from_this()](Error, std::size_t) { self->close(); });
    }

    HttpServer& server_;
    asio::basic_stream_socket<Protocol, asio::io_context::executor_type> socket_;
    Timer deadline_;
    boost::beast::flat_static_buffer<longest_header> input_;
    http::request_parser<http::empty_body> parser_;
    http::response<http::string_body> response_;
};

HttpServer::HttpServer(EventLoop& loop, Handler handler)
    : loop_{loop},
      handler_{std::move(handler)},
      listener_{loop, [this](const FileDescriptor& client) { accept(client); }} {}

HttpServer::~HttpServer() = default;

/// A newcomer takes the place of the oldest, so that idlers cannot lock a scraper out.
void HttpServer::accept(const FileDescriptor& client) {
    if (connections_.size() == most_http_connections) connections_.front()->close();
    connections_.emplace_back(std::make_shared<Connection>(*this, client))->start();
}

}  // namespace spectrad
