#include "views/terminal/feed.h"

#include "core/zmq_options.h"

namespace spectrad::watch {
namespace {

constexpr std::string_view spectrum_root = "spectrum/";

zmq::socket_t make_subscriber(ZmqContext& context, const std::string& endpoint,
                              const std::optional<CurveSettings>& curve,
                              const std::vector<std::string>& topics) {
    auto socket = context.make_socket(zmq::socket_type::sub, curve);
    socket.set(zmq::sockopt::linger, 0);
    socket.set(zmq::sockopt::rcvhwm, 64);
    // A subscriber sends nothing, so only probes can tell that a board has lost its power.
    socket.set(zmq::sockopt::tcp_keepalive, 1);
    socket.set(zmq::sockopt::tcp_keepalive_idle, 10);
    socket.set(zmq::sockopt::tcp_keepalive_intvl, 5);
    socket.set(zmq::sockopt::tcp_keepalive_cnt, 3);
    allow_ipv6_for(socket, endpoint);
    if (topics.empty()) socket.set(zmq::sockopt::subscribe, "");
    for (const auto& topic : topics) socket.set(zmq::sockopt::subscribe, topic);
    return socket;
}

/// From a prefix of "spectrum/PIPELINE/TRACE/NODE/", as much as it gives of "PIPELINE/NODE/".
std::string speaker_in(std::string prefix) {
    prefix.erase(0, spectrum_root.size());
    const auto pipeline_end = prefix.find('/');
    if (pipeline_end == prefix.npos) return prefix;
    const auto trace_end = prefix.find('/', pipeline_end + 1);
    return prefix.erase(pipeline_end + 1, trace_end - pipeline_end);
}

}  // namespace

Feed::Feed(std::string endpoint, const std::optional<CurveSettings>& curve,
           const std::vector<std::string>& topics)
    : endpoint_{std::move(endpoint)},
      socket_{make_subscriber(context_, endpoint_, curve, topics)},
      dialer_{context_.get(), socket_, endpoint_} {}

Parts Feed::receive(std::chrono::milliseconds patience) {
    socket_.set(zmq::sockopt::rcvtimeo, static_cast<int>(patience.count()));
    parts_.clear();
    for (bool more = true; more;) {
        zmq::message_t part;
        if (!despite_signals([&] { return socket_.recv(part); })) break;
        more = part.more();
        parts_.push_back(std::move(part));
    }
    Parts views;
    for (const auto& part : parts_) views.push_back(part.to_string_view());
    return views;
}

bool admits_spectra(std::string_view prefix) {
    return prefix.starts_with(spectrum_root) || spectrum_root.starts_with(prefix);
}

std::vector<std::string> with_status_and_events(const std::vector<std::string>& prefixes) {
    auto all = prefixes;
    for (const auto& prefix : prefixes)
        if (admits_spectra(prefix))
            for (const char* root : {"status/", "event/"}) all.push_back(root + speaker_in(prefix));
    return all;
}

}  // namespace spectrad::watch
