#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <string>
#include <zmq.hpp>

#include "sinks/zmq/subscriber_links.h"

namespace spectrad {

/// The connections to one bound socket: it turns the surplus away, and cuts off those that hold
/// too much memory. Any thread may call it.
///
/// ZeroMQ accepts without limit, and has no option or callback that comes before it does. Out of
/// descriptors, libzmq 4.3.4 aborts on ipc:// and spins on tcp://. Its monitor tells of a
/// connection only afterwards and on another thread, which a burst outruns. So this file's
/// definition of accept4() stands in for the C library's, throughout the program.
class ZmqGate {
public:
    ZmqGate() = default;
    ZmqGate(const ZmqGate&) = delete;
    ZmqGate& operator=(const ZmqGate&) = delete;
    ~ZmqGate() { forget(); }

    /// Throws zmq::error_t.
    void bind(zmq::socket_ref socket, const std::string& address);
    /// When that socket is closed.
    void forget();

    struct Memory {
        std::uint64_t held;         ///< By all the queues together.
        std::uint64_t each_copies;  ///< Besides, what each that is behind has to itself.
        std::uint64_t one_queue;    ///< What one subscriber's queue can hold.
        std::uint64_t budget;
    };
    /// Call whenever a small part of `one_queue` has been `sent`. Over the budget, it cuts off all
    /// who have been behind while a whole queue was sent. The others hold only what was sent since,
    /// which is within one queue.
    void keep_to_budget(std::size_t sent, const Memory& memory);

    std::size_t connections();
    std::uint64_t turned_away() const { return turned_away_; }
    std::uint64_t cut_off() const { return cut_off_; }

    /// For accept4(): whether that listener may keep the connection that it has just been given.
    static bool admits(int listener, int connection);

private:
    struct Peer {
        BorrowedLink link;
        std::uint64_t behind_for = 0;  ///< Bytes that were sent since it last had room.
    };

    void drop_closed();

    std::map<int, Peer> peers_;  ///< By descriptor. The lock is that of the list of all gates.
    std::atomic<std::uint64_t> turned_away_ = 0, cut_off_ = 0;
};

}  // namespace spectrad
