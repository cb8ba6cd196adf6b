#pragma once

#include <sys/types.h>

#include <map>
#include <vector>

#include "core/file_descriptor.h"

namespace spectrad {

/// A descriptor of ZeroMQ's, whose thread may close it at any moment.
class BorrowedLink {
public:
    explicit BorrowedLink(int descriptor);

    /// False once it is closed, even if a later connection has the same number.
    bool stands() const;
    /// One that is safe to act on, or none if it no longer stands.
    FileDescriptor duplicate() const;

private:
    int descriptor_;
    ino_t inode_;
};

/// Ends a lossless endpoint's connections only when their subscribers have read to the end.
///
/// ZeroMQ closes a connection as soon as the kernel has its last byte. A subscriber that is behind
/// then throws away what it has not read: over ipc on seeing the hang-up, and over TCP on the reset
/// that its next heartbeat or subscription draws.
class SubscriberLinks {
public:
    /// ZeroMQ's own descriptor for a connection on which a subscription came.
    void note(int descriptor);
    /// Just before the socket closes: keeps open the connections that still stand.
    void hold();
    /// Once ZeroMQ has written everything: waits, without limit, for each subscriber to hang up.
    void see_off();

private:
    std::map<int, BorrowedLink> noted_;
    std::vector<FileDescriptor> held_;
};

}  // namespace spectrad
