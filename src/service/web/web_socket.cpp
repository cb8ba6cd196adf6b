#include "service/web/web_socket.h"

#include <fcntl.h>

#include <deque>
// Boost 1.74's Asio uses std::exchange without including it.
#include <utility>

// Keep this block apart, so that it is not sorted ahead.
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_static_buffer.hpp>
#include <boost/beast/websocket/stream.hpp>

namespace spectrad::web {
namespace {

using namespace std::chrono_literals;
namespace asio = boost::asio;
namespace http = boost::beast::http;
namespace websocket = boost::beast::websocket;
using Error = boost::system::error_code;
using Socket = asio::basic_stream_socket<asio::ip::tcp, asio::io_context::executor_type>;

constexpr std::size_t longest_request = 1024;
constexpr std::size_t binary_budget = 64 << 10, text_budget = 192 << 10;
/// Left to itself the kernel would queue megabytes, and a slow viewer would fall minutes behind.
constexpr int kernel_budget = 64 << 10;
constexpr int most_frames_a_second = 200;

}  // namespace

class WebSocket::Stream : public std::enable_shared_from_this<Stream> {
public:
    Stream(EventLoop& loop, const FileDescriptor& client, Handlers handlers)
        : socket_{loop.context().get_executor()}, handlers_{std::move(handlers)} {
        auto& tcp = socket_.next_layer();
        // The protocol matters only to a socket that is yet to be opened.
        tcp.assign(asio::ip::tcp::v4(), ::fcntl(client.get(), F_DUPFD_CLOEXEC, 0));
        tcp.set_option(asio::ip::tcp::no_delay{true});
        tcp.set_option(asio::socket_base::send_buffer_size{kernel_budget});
        socket_.set_option(websocket::stream_base::timeout{5s, 30s, true});
        socket_.read_message_max(longest_request);
        socket_.auto_fragment(false);
        socket_.control_callback([this](auto, auto) { count_frame(); });
    }

    void accept(const HttpRequest& request) {
        http::request<http::empty_body> upgrade{http::verb::get, "/", 11};
        for (const auto& [name, value] : request.fields) upgrade.insert(name, value);
        socket_.async_accept(upgrade, [self = shared_from_this()](Error error) {
            if (error) return self->end();
            self->busy_ = false;
            self->read();
            self->write();
        });
    }

    bool has_room_for(Kind kind) const noexcept {
        return !refused_ && queued_bytes_ < (kind == Kind::binary ? binary_budget : text_budget);
    }

    bool is_drained() const noexcept { return !refused_ && queue_.empty(); }

    void send(Kind kind, Message message) {
        if (!has_room_for(kind)) return;
        queued_bytes_ += message->size();
        queue_.emplace_back(kind, std::move(message));
        write();
    }

    void refuse(std::string_view reason) {
        if (std::exchange(refused_, true)) return;
        socket_.async_close({websocket::close_code::policy_error, {reason.data(), reason.size()}},
                            [self = shared_from_this()](Error) { self->end(); });
    }

    /// Whatever is under way fails soon, and calls no handler.
    void abandon() noexcept {
        ended_ = true;
        cut();
    }

private:
    void read() {
        input_.clear();
        socket_.async_read(input_, [self = shared_from_this()](Error error, std::size_t size) {
            if (error || self->ended_) return self->end();
            self->count_frame();
            self->handlers_.received({static_cast<const char*>(self->input_.data().data()), size});
            if (!self->refused_) self->read();
        });
    }

    void write() {
        if (busy_ || refused_ || queue_.empty()) return;
        busy_ = true;
        socket_.binary(queue_.front().first != Kind::text);
        socket_.async_write(asio::buffer(*queue_.front().second),
                            [self = shared_from_this()](Error error, std::size_t) {
                                if (error) return self->end();
                                self->queued_bytes_ -= self->queue_.front().second->size();
                                self->queue_.pop_front();
                                self->busy_ = false;
                                self->write();
                                if (self->is_drained() && !self->ended_) self->handlers_.drained();
                            });
    }

    /// A page sends a tenth of the limit. A flood would take a core from the pipelines.
    void count_frame() noexcept {
        if (const auto now = SteadyClock::now(); now >= second_ends_) {
            second_ends_ = now + 1s;
            frames_in_second_ = 0;
        }
        if (++frames_in_second_ > most_frames_a_second) cut();
    }

    void cut() noexcept {
        Error ignored;
        socket_.next_layer().close(ignored);
    }

    void end() {
        cut();
        if (!std::exchange(ended_, true)) handlers_.closed();
    }

    websocket::stream<Socket, false> socket_;
    const Handlers handlers_;
    boost::beast::flat_static_buffer<longest_request + 1> input_;
    std::deque<std::pair<Kind, Message>> queue_;
    std::size_t queued_bytes_ = 0;
    bool busy_ = true;  ///< With the handshake, or with the front of the queue.
    bool refused_ = false, ended_ = false;
    SteadyClock::time_point second_ends_;
    int frames_in_second_ = 0;
};

WebSocket::WebSocket(EventLoop& loop, const FileDescriptor& client, const HttpRequest& request,
                     Handlers handlers)
    : stream_{std::make_shared<Stream>(loop, client, std::move(handlers))} {
    stream_->accept(request);
}

WebSocket::~WebSocket() { stream_->abandon(); }

bool WebSocket::has_room_for(Kind kind) const noexcept { return stream_->has_room_for(kind); }

bool WebSocket::is_drained() const noexcept { return stream_->is_drained(); }

void WebSocket::send(Kind kind, Message message) { stream_->send(kind, std::move(message)); }

void WebSocket::refuse(std::string_view reason) { stream_->refuse(reason); }

}  // namespace spectrad::web
