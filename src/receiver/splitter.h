#pragma once

#include <condition_variable>

#include "receiver/receiver.h"
#include "receiver/sample_ring.h"

namespace spectrad {

/// Gives each of a receiver's analyses a feed of its own. They may come and go while it streams.
///
/// A lone reader drives the receiver itself, straight into its own memory. For as long as there are
/// several, a thread reads into a ring, and each copies from that. A radio then waits for none: one
/// that the ring leaves behind has a gap. Any other source waits for all who have begun to read.
class Splitter : public std::enable_shared_from_this<Splitter> {
public:
    explicit Splitter(std::shared_ptr<Receiver> receiver) : receiver_{std::move(receiver)} {}

    /// Any thread. Its positions count from its first read. The source is not opened until all the
    /// feeds that there are have been read, and is closed with the last.
    std::unique_ptr<Feed> branch(std::string pipeline);

    /// Whether a new feed would get nothing.
    bool has_ended() const;

private:
    class Branch;
    using Lock = std::unique_lock<std::mutex>;

    Arrival read_source(Lock& lock, std::span<std::byte> into, std::chrono::milliseconds timeout);
    void start_pump();
    void pump();
    std::span<std::byte> room_for_read();
    const Branch& slowest() const;
    void blame(const Branch* branch);
    void leave(Branch& branch);

    const std::shared_ptr<Receiver> receiver_;

    mutable std::mutex mutex_;
    std::condition_variable for_readers_, for_pump_;
    std::vector<Branch*> readers_;  ///< Those that have not been stopped.
    std::size_t unclosed_ = 0;
    std::optional<SampleRing> ring_;
    std::uint64_t position_ = 0;
    bool source_in_use_ = false, pumping_ = false, begun_ = false, ended_ = false;
    const Branch* blamed_ = nullptr;  ///< For holding the source up.
    std::exception_ptr failure_;
};

}  // namespace spectrad
