#include "service/control_server.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>

#include "core/endpoint_address.h"
#include "core/random_id.h"
#include "sinks/zmq/zmq_context.h"

namespace spectrad {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_connections = 16;
/// From one request to the end of the next, with the handshake, the framing and any encryption.
constexpr std::size_t most_bytes = 16 << 10;
constexpr auto longest_idle = 30s;
/// Keeps one client to a hundred requests a second.
constexpr auto rest_after_reply = 10ms;
constexpr auto time_to_deliver = 1s;
const std::string domain = "control";

void set_option(const FileDescriptor& socket, int level, int option, int value) {
    ::setsockopt(socket.get(), level, option, &value, sizeof value);
}

/// Binds the socket where only this process can reach it, and connects to it.
FileDescriptor private_link_to(zmq::socket_t& socket) {
    const pid_t self = ::getpid();
    if (zmq_setsockopt(socket.handle(), ZMQ_IPC_FILTER_PID, &self, sizeof self) != 0)
        throw zmq::error_t{};
    const auto address = "ipc://@spectrad-" + random_id();
    socket.bind(address);
    const auto place = socket_address_of(address);
    FileDescriptor link{::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
    if (::connect(link.get(), place.get(), place.size) != 0) throw zmq::error_t{};
    return link;
}

}  // namespace

class ControlServer::Connection : public std::enable_shared_from_this<Connection> {
public:
    Connection(ControlServer& server, FileDescriptor client)
        : server_{server},
          client_{std::move(client)},
          socket_{server.context_->make_socket(zmq::socket_type::rep, server.settings_->curve,
                                               domain)} {
        socket_.set(zmq::sockopt::linger, 0);
        socket_.set(zmq::sockopt::maxmsgsize, std::int64_t{most_bytes});
        socket_.set(zmq::sockopt::rcvhwm, 2);
        link_ = private_link_to(socket_);
        // With room for any reply, a write that falls short means a client that does not read.
        set_option(client_, SOL_SOCKET, SO_SNDBUF, 128 << 10);
        set_option(client_, IPPROTO_TCP, TCP_NODELAY, 1);

        watch(client_.get(), &Connection::pass_in);
        watch(link_.get(), &Connection::pass_out);
        watch(socket_.get(zmq::sockopt::fd), &Connection::take_request);
        close_after(longest_idle);
        take_request();
    }

    bool awaits_reply() const { return state_ == State::serving; }
    bool has_asked() const { return has_asked_; }

    void dismiss() {
        dismissed_ = true;
        if (!awaits_reply()) close_after(time_to_deliver);
    }

    /// One whose request is being served keeps its place until then, which bounds such work too.
    void close() {
        const auto self = shared_from_this();
        watches_.clear();
        deadline_.cancel();
        rest_.cancel();
        socket_.close();
        client_ = {};
        link_ = {};
        if (!awaits_reply()) server_.connections_.remove(self);
    }

private:
    enum class State { listening, serving, resting };

    void watch(int descriptor, void (Connection::*on_readable)()) {
        watches_.emplace_back(server_.loop_, descriptor, [this, on_readable] {
            const auto self = shared_from_this();
            (this->*on_readable)();
        });
    }

    void close_after(SteadyClock::duration delay) {
        deadline_.start(delay, [this] { close(); });
    }

    /// False if the connection has ended, or `allow` refuses what has come.
    template <class Allow>
    static bool pass(const FileDescriptor& from, const FileDescriptor& to, Allow allow) {
        std::array<unsigned char, 8192> bytes{};
        const auto count = ::recv(from.get(), bytes.data(), bytes.size(), 0);
        if (count < 0) return errno == EAGAIN || errno == EINTR;
        return count > 0 && allow(std::span{bytes}.first(count)) &&
               ::send(to.get(), bytes.data(), count, MSG_NOSIGNAL) == count;
    }

    void pass_in() {
        const auto allow = [this](std::span<const unsigned char> bytes) {
            // Any other start passes for ZMTP 1.0, as even a web page's request to loopback could.
            if (!std::exchange(greeted_, true) && bytes[0] != 0xff) return false;
            bytes_in_ += bytes.size();
            return bytes_in_ <= most_bytes;
        };
        if (!pass(client_, link_, allow)) close();
    }

    void pass_out() {
        if (!pass(link_, client_, [](auto) { return true; })) close();
    }

    void take_request() {
        // Asking also clears the descriptor's signal, so it is done in every state.
        const auto events = despite_signals([&] { return socket_.get(zmq::sockopt::events); });
        if (!(events & ZMQ_POLLIN) || state_ != State::listening || dismissed_) return;
        const auto parts = receive_parts(socket_, zmq::recv_flags::dontwait);
        if (parts.empty()) return close();  // It had no envelope.

        state_ = State::serving;
        has_asked_ = true;
        bytes_in_ = 0;
        deadline_.cancel();
        server_.handler_(parts,
                         [self = shared_from_this()](const auto& text) { self->reply(text); });
    }

    void reply(const std::string& text) {
        state_ = State::resting;
        const auto send = [&] {
            return socket_.send(zmq::buffer(text), zmq::send_flags::dontwait);
        };
        if (!socket_ || !despite_signals(send)) return close();
        close_after(dismissed_ ? time_to_deliver : longest_idle);
        rest_.start(rest_after_reply, [this] {
            const auto self = shared_from_this();
            state_ = State::listening;
            take_request();
        });
    }

    ControlServer& server_;
    FileDescriptor client_, link_;
    zmq::socket_t socket_;
    std::list<ReadWatch> watches_;
    Timer deadline_{server_.loop_}, rest_{server_.loop_};
    State state_ = State::listening;
    std::size_t bytes_in_ = 0;
    bool greeted_ = false, has_asked_ = false, dismissed_ = false;
};

ControlServer::ControlServer(EventLoop& loop, Handler handler)
    : loop_{loop}, handler_{std::move(handler)}, listener_{loop, [this](FileDescriptor client) {
                                                               accept(std::move(client));
                                                           }} {}

ControlServer::~ControlServer() = default;

void ControlServer::configure(const std::optional<config::ControlSettings>& settings) {
    listener_.move_to(settings ? std::optional{settings->address} : std::nullopt);
    if (settings && !context_) context_ = std::make_unique<ZmqContext>();
    if (context_) context_->admit(domain, settings ? settings->curve : std::nullopt);
    if (!settings || !settings_ || settings->address != settings_->address ||
        !keeps_links(settings_->curve, settings->curve))
        for (const auto& connection : connections_) connection->dismiss();
    settings_ = settings;
}

/// A newcomer takes the place of the oldest idler, so that idlers cannot lock the operator out.
void ControlServer::accept(FileDescriptor client) {
    if (connections_.size() == most_connections) {
        const auto claim = [](const auto& each) {
            return each->has_asked() + each->awaits_reply();
        };
        const auto weakest = *std::ranges::min_element(connections_, {}, claim);
        if (weakest->awaits_reply()) return;
        weakest->close();
    }
    connections_.push_back(std::make_shared<Connection>(*this, std::move(client)));
}

}  // namespace spectrad
