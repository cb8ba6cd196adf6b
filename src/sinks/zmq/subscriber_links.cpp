#include "sinks/zmq/subscriber_links.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>

namespace spectrad {
namespace {

ino_t socket_inode(int descriptor) {
    struct stat facts {};
    return ::fstat(descriptor, &facts) == 0 && S_ISSOCK(facts.st_mode) ? facts.st_ino : 0;
}

/// Takes what the subscriber has sent. True once it has hung up or is gone.
bool has_left(const FileDescriptor& link) {
    std::array<char, 4096> ignored{};
    const auto got = ::recv(link.get(), ignored.data(), ignored.size(), MSG_DONTWAIT);
    return got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR);
}

}  // namespace

BorrowedLink::BorrowedLink(int descriptor)
    : descriptor_{descriptor}, inode_{socket_inode(descriptor)} {}

bool BorrowedLink::stands() const { return inode_ != 0 && socket_inode(descriptor_) == inode_; }

FileDescriptor BorrowedLink::duplicate() const {
    FileDescriptor copy{::fcntl(descriptor_, F_DUPFD_CLOEXEC, 0)};
    if (inode_ == 0 || socket_inode(copy.get()) != inode_) return {};
    return copy;
}

void SubscriberLinks::note(int descriptor) {
    noted_.insert_or_assign(descriptor, BorrowedLink{descriptor});
}

void SubscriberLinks::hold() {
    for (const auto& entry : std::exchange(noted_, {}))
        if (auto copy = entry.second.duplicate()) held_.push_back(std::move(copy));
}

void SubscriberLinks::see_off() {
    for (const auto& link : held_) ::shutdown(link.get(), SHUT_WR);
    for (const auto& link : std::exchange(held_, {})) {
        pollfd wanted{link.get(), POLLIN, 0};
        while (!has_left(link)) ::poll(&wanted, 1, -1);
    }
}

}  // namespace spectrad
