#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <set>
#include <zmq.hpp>

#include "outputs/zmq_output.h"

namespace spectrad {

/// One publishing socket. A lock passes it from thread to thread, which spares every spectrum the
/// wake-up that a sending thread would cost.
class ZmqEndpoint {
public:
    /// A status or an event.
    struct Notice {
        std::string topic, header;
        std::optional<State> state;
    };

    ZmqEndpoint(zmq::context_t& context, const ZmqOutputSettings& settings,
                std::size_t queue_length);

    /// Names a topic of spectra. A lossless endpoint waits until one of them is subscribed to.
    void expect_topic(const std::string& topic);

    Delivery await_subscriber();
    Delivery send(std::string_view topic, std::string_view header, std::span<const float> values);
    /// Never waits: a notice that cannot go now goes ahead of the next spectrum, or with flush().
    void post(Notice notice);
    Delivery flush();
    void close();

private:
    bool send_parts(std::string_view topic, std::string_view header, std::span<const float> values,
                    zmq::send_flags wait);
    bool send_notices(zmq::send_flags wait);
    bool read_subscription(zmq::recv_flags wait);
    bool has_subscriber();

    const bool lossless_;
    std::atomic<bool> closing_ = false;

    std::mutex socket_mutex_;
    zmq::socket_t socket_;
    std::vector<std::string> topics_;
    std::set<std::string, std::less<>> matching_subscriptions_;
    std::optional<Notice> next_notice_;

    std::mutex notices_mutex_;
    std::deque<Notice> notices_;
};

}  // namespace spectrad
