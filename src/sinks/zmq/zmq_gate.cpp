#include "sinks/zmq/zmq_gate.h"

#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <mutex>
#include <thread>
#include <utility>

#include "core/resolver.h"

namespace spectrad {
namespace {

struct GateList {
    std::mutex mutex;
    std::map<std::string, ZmqGate*> by_endpoint;
};

/// Never destroyed, since ZeroMQ's thread may outlive main().
GateList& gate_list() {
    static auto* const list = new GateList;
    return *list;
}

/// The kernel gives out the lowest free number, so refusing the high ones keeps those free: a
/// quarter for all but subscribers, and of those a quarter again for all but connections.
bool leaves_enough(int connection, bool is_subscriber) {
    // Each takes about 50 kB in ZeroMQ, before anything is queued.
    constexpr int most_for_subscribers = 1024;
    if (is_subscriber && connection >= most_for_subscribers) return false;
    rlimit limit{};
    if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return true;
    return std::cmp_less(connection, limit.rlim_cur - limit.rlim_cur / (is_subscriber ? 4 : 16));
}

bool has_room(int connection) {
    pollfd wanted{connection, POLLOUT, 0};
    return ::poll(&wanted, 1, 0) != 0;
}

/// With a reset, so that the kernel frees its buffers too. ZeroMQ takes it for a hang-up.
bool break_off(const BorrowedLink& link) {
    const auto own = link.duplicate();
    const linger at_once{1, 0};
    ::setsockopt(own.get(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
    return ::shutdown(own.get(), SHUT_RDWR) == 0;
}

}  // namespace

void ZmqGate::bind(zmq::socket_ref socket, const std::string& address) {
    // Locked first, so that no connection comes before this is on the list.
    const std::lock_guard lock{gate_list().mutex};
    socket.bind(address);
    gate_list().by_endpoint[socket.get(zmq::sockopt::last_endpoint)] = this;
}

void ZmqGate::forget() {
    const std::lock_guard lock{gate_list().mutex};
    std::erase_if(gate_list().by_endpoint,
                  [this](const auto& entry) { return entry.second == this; });
    peers_.clear();
}

bool ZmqGate::admits(int listener, int connection) {
    SocketAddress own{.size = sizeof(sockaddr_storage)};
    ::getsockname(listener, reinterpret_cast<sockaddr*>(&own.storage), &own.size);
    const std::lock_guard lock{gate_list().mutex};
    const auto found = gate_list().by_endpoint.find(network::endpoint_of(own));
    if (found == gate_list().by_endpoint.end()) return leaves_enough(connection, false);
    auto& gate = *found->second;
    if (!leaves_enough(connection, true)) {
        ++gate.turned_away_;
        return false;
    }
    gate.peers_.insert_or_assign(connection, Peer{BorrowedLink{connection}});
    return true;
}

void ZmqGate::drop_closed() {
    std::erase_if(peers_, [](const auto& entry) { return !entry.second.link.stands(); });
}

std::size_t ZmqGate::connections() {
    const std::lock_guard lock{gate_list().mutex};
    drop_closed();
    return peers_.size();
}

void ZmqGate::keep_to_budget(std::size_t sent, const Memory& memory) {
    const std::lock_guard lock{gate_list().mutex};
    drop_closed();
    std::uint64_t held = memory.held;
    for (auto& [descriptor, peer] : peers_) {
        peer.behind_for = has_room(descriptor) ? 0 : peer.behind_for + sent;
        if (peer.behind_for > 0) held += memory.each_copies;
    }
    if (held <= memory.budget) return;
    cut_off_ += std::erase_if(peers_, [&](const auto& entry) {
        return entry.second.behind_for >= memory.one_queue && break_off(entry.second.link);
    });
}

}  // namespace spectrad

/// A connection that is turned away looks like one that its client gave up, which all callers
/// expect.
extern "C" [[gnu::used, gnu::visibility("default")]] int accept4(int listener, sockaddr* address,
                                                                 socklen_t* size, int flags) {
    const auto connection =
        static_cast<int>(::syscall(SYS_accept4, listener, address, size, flags));
    if (connection < 0 && errno != EMFILE && errno != ENFILE) return -1;
    if (connection < 0) {
        // It is still waiting, so the caller will be back at once.
        std::this_thread::sleep_for(std::chrono::milliseconds{2});
    } else if (spectrad::ZmqGate::admits(listener, connection)) {
        return connection;
    } else {
        ::close(connection);
    }
    errno = ECONNABORTED;
    return -1;
}
