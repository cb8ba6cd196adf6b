#pragma once

#include <sys/types.h>

#include <map>
#include <vector>

#include "core/file_descriptor.h"

namespace spectrad {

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
    /// The inode tells the connection from a later one with the same number.
    std::map<int, ino_t> noted_;
    std::vector<FileDescriptor> held_;
};

}  // namespace spectrad
