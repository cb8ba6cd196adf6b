#include "service/http_server.h"

#include <fcntl.h>

#include <charconv>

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
constexpr std::size_t longest_header = 8192, longest_body = 4096;
constexpr std::chrono::seconds longest_life{5}, longest_command{60};

std::string percent_decoded(std::string_view text) {
    std::string decoded;
    for (; !text.empty(); text.remove_prefix(1)) {
        unsigned char byte = text.front() == '+' ? ' ' : text.front();
        if (byte == '%' && text.size() > 2) {
            const auto* const end = text.data() + 3;
            if (unsigned char coded = 0;
                std::from_chars(text.data() + 1, end, coded, 16).ptr == end) {
                byte = coded;
                text.remove_prefix(2);
            }
        }
        decoded += static_cast<char>(byte);
    }
    return decoded;
}

}  // namespace

std::string HttpRequest::parameter(std::string_view name) const {
    const auto all = '&' + query, opening = '&' + std::string{name} + '=';
    const auto found = all.find(opening);
    if (found == std::string::npos) return {};
    const auto rest = std::string_view{all}.substr(found + opening.size());
    return percent_decoded(rest.substr(0, rest.find('&')));
}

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
        parser_.body_limit(longest_body);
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
        if (error == http::error::body_limit)
            return respond({413, "the request's body is longer than 4 KiB\n"});
        if (error) return respond({400, "this is not an HTTP request\n"});
        if (parser_.get().method() != http::verb::post) return dispatch(0);
        if (parser_.chunked()) return respond({411, "a POST needs a Content-Length\n"});
        read_body(static_cast<std::size_t>(parser_.content_length().value_or(0)));
    }

    void read_body(std::size_t bytes) {
        if (input_.size() >= bytes) return dispatch(bytes);
        socket_.async_read_some(input_.prepare(bytes - input_.size()),
                                [self = shared_from_this(), bytes](Error error, std::size_t got) {
                                    if (error || !self->socket_.is_open()) return self->close();
                                    self->input_.commit(got);
                                    self->read_body(bytes);
                                });
    }

    void dispatch(std::size_t body_bytes) {
        const auto& request = parser_.get();
        const std::string_view target{request.target().data(), request.target().size()};
        HttpRequest plain{.path = std::string{target.substr(0, target.find('?'))},
                          .method = std::string{request.method_string()},
                          .body = {static_cast<const char*>(input_.data().data()), body_bytes}};
        plain.query = target.substr(std::min(plain.path.size() + 1, target.size()));
        for (const auto& field : request)
            plain.fields.emplace_back(lower_case(std::string{field.name_string()}),
                                      std::string{field.value()});
        if (!plain.only_reads()) deadline_.start(longest_command, [this] { close(); });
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
