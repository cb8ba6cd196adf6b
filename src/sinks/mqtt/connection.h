#pragma once

#include <chrono>
#include <memory>

#include "sinks/mqtt/settings.h"

struct mosquitto;

namespace spectrad::mqtt {

/// One connection to a broker, for one thread. Every call throws once it has failed, in words for
/// the user. Without disconnect(), its end makes the broker publish the will.
class Connection {
public:
    struct Received {
        std::string topic, payload;  ///< Only the start of a payload.
        bool retained = false;
    };
    struct News {
        std::vector<int> acknowledged;
        std::vector<Received> received;
    };

    /// Returns once the broker has accepted it. That can take minutes, for a name or a host that
    /// does not answer. The will is a retained `offline`.
    Connection(const LinkSettings& link, const std::string& client_id,
               const std::string& will_topic);
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;

    /// At QoS 1. Returns the number under which it will be acknowledged.
    int publish(const std::string& topic, std::string_view payload, bool retained);
    void subscribe(const std::string& filter);
    /// Asks for the retained messages alone.
    void fetch(const std::string& filter);
    /// Waits for the socket, or until the descriptor `waker` can be read, and serves the socket.
    News exchange(int waker, std::chrono::milliseconds longest);
    void disconnect();

private:
    void listen();
    void secure();
    void check(int result) const;
    std::string tls_cause() const;

    const LinkSettings link_;
    News news_;
    std::optional<int> answer_;  ///< To the request to connect.
    std::string library_errors_;
    std::unique_ptr<mosquitto, void (*)(mosquitto*)> client_;
};

}  // namespace spectrad::mqtt
