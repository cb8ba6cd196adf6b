#include "sinks/zmq/zmq_context.h"

#include <pthread.h>

#include <algorithm>

namespace spectrad {
namespace {

/// With any domain, ZeroMQ turns away peers older than ZMTP 3. Without one it takes whatever does
/// not greet it, such as an HTTP request, for a ZMTP 1.0 peer that has subscribed to everything.
const std::string open_domain = "open";

void set_key(zmq::socket_t& socket, int option, const CurveKey& key) {
    if (zmq_setsockopt(socket.handle(), option, key.data(), key.size()) != 0) throw zmq::error_t{};
}

}  // namespace

zmq::socket_t ZmqContext::make_socket(zmq::socket_type type,
                                      const std::optional<CurveSettings>& curve,
                                      const std::string& domain) {
    zmq::socket_t socket{context_, type};
    if (!curve) {
        socket.set(zmq::sockopt::zap_domain, open_domain);
        return socket;
    }
    set_key(socket, ZMQ_CURVE_SECRETKEY, curve->own.secret_key);
    if (curve->server_key) {
        set_key(socket, ZMQ_CURVE_PUBLICKEY, curve->own.public_key);
        set_key(socket, ZMQ_CURVE_SERVERKEY, *curve->server_key);
        return socket;
    }
    socket.set(zmq::sockopt::curve_server, true);
    socket.set(zmq::sockopt::zap_domain, domain);
    // First, since ZeroMQ admits everyone while nobody answers for the domain.
    if (!gatekeeper_.joinable()) start_gatekeeper();
    return socket;
}

void ZmqContext::admit(const std::string& domain, const std::optional<CurveSettings>& curve) {
    const std::lock_guard lock{mutex_};
    if (curve)
        domains_[domain] = curve->allowed_clients;
    else
        domains_.erase(domain);
}

void ZmqContext::start_gatekeeper() {
    zmq::socket_t requests{context_, zmq::socket_type::rep};
    requests.set(zmq::sockopt::linger, 0);
    requests.bind("inproc://zeromq.zap.01");
    gatekeeper_ = std::thread{[this, requests = std::move(requests)]() mutable {
        pthread_setname_np(pthread_self(), "gatekeeper");
        try {
            while (true) answer(requests);
        } catch (const zmq::error_t& error) {
            if (error.num() != ETERM) throw;  // To go on without this thread would admit everyone.
        }
        requests.close();
    }};
}

/// One exchange of the ZeroMQ Authentication Protocol, RFC 27.
void ZmqContext::answer(zmq::socket_t& requests) {
    enum Part { version, id, domain, address, identity, mechanism, client_key, part_count };
    auto parts = receive_parts(requests, zmq::recv_flags::none);
    parts.resize(part_count);

    bool admitted = parts[mechanism] == "NULL" && parts[domain] == open_domain;
    if (CurveKey key{}; parts[mechanism] == "CURVE" && parts[client_key].size() == key.size()) {
        std::ranges::copy(parts[client_key], key.begin());
        const std::lock_guard lock{mutex_};
        const auto found = domains_.find(parts[domain]);
        admitted = found != domains_.end() && (!found->second || found->second->contains(key));
    }
    const std::array<std::string_view, 6> reply{"1.0", parts[id], admitted ? "200" : "400",
                                                "",    "",        ""};
    for (const auto& text : reply) {
        const auto flags =
            &text == &reply.back() ? zmq::send_flags::none : zmq::send_flags::sndmore;
        despite_signals([&] { return requests.send(zmq::buffer(text), flags); });
    }
}

void ZmqContext::close() {
    context_.close();
    if (gatekeeper_.joinable()) gatekeeper_.join();
}

}  // namespace spectrad
