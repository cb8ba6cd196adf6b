#include "service/control_client.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "core/endpoint_address.h"
#include "core/errors.h"
#include "core/file_descriptor.h"
#include "core/text.h"
#include "core/zmq_options.h"
#include "formats/json_text.h"
#include "sinks/zmq/zmq_context.h"

namespace spectrad {
namespace {

/// ZeroMQ would go on trying in silence, whatever the cause.
void explain_if_unreachable(const std::string& endpoint) {
    if (!endpoint.starts_with("ipc://")) return;
    const auto place = socket_address_of(endpoint);
    const FileDescriptor probe{::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
    if (::connect(probe.get(), place.get(), place.size) == 0 || errno == EAGAIN) return;
    const int error = errno;
    throw std::runtime_error{
        fmt::format("cannot reach {}: {}; {}", endpoint, error_text(error),
                    error == EACCES ? "use sudo, or join the daemon's group"
                                    : "is the daemon running, with 'control' in its config?")};
}

}  // namespace

nlohmann::ordered_json ask_daemon(const std::string& endpoint,
                                  const std::optional<CurveSettings>& curve,
                                  const std::string& request, double timeout_s) {
    constexpr int longest_handshake_ms = 10'000;
    const int timeout_ms = static_cast<int>(timeout_s * 1000);

    ZmqContext context;
    auto socket = context.make_socket(zmq::socket_type::req, curve);
    socket.set(zmq::sockopt::linger, 0);
    socket.set(zmq::sockopt::immediate, true);  // So that sending waits for the handshake.
    socket.set(zmq::sockopt::sndtimeo, std::min(timeout_ms, longest_handshake_ms));
    socket.set(zmq::sockopt::rcvtimeo, timeout_ms);
    socket.set(zmq::sockopt::maxmsgsize, std::int64_t{1} << 20);
    allow_ipv6_for(socket, endpoint);
    explain_if_unreachable(endpoint);
    socket.connect(endpoint);
    if (!despite_signals([&] { return socket.send(zmq::buffer(request), zmq::send_flags::none); }))
        throw std::runtime_error{fmt::format(
            "cannot reach {}; is it a daemon's control socket, and are any CURVE keys right?",
            endpoint)};

    zmq::message_t message;
    if (!despite_signals([&] { return socket.recv(message); }))
        throw std::runtime_error{fmt::format(
            "no reply from {} within {} s; the request may yet take effect", endpoint, timeout_s)};
    try {
        auto reply = parse_json(message.to_string_view());
        if (reply.contains("ok") && reply["ok"].is_boolean()) return reply;
    } catch (const InputError&) {
        // The fault is not in the user's input.
    }
    throw std::runtime_error{endpoint + " does not answer as spectrad"};
}

}  // namespace spectrad
