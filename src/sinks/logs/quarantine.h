#pragma once

#include "sinks/logs/log_writer.h"

namespace spectrad::logs {

/// Keeps what rests on a GPU's results from a log until they have been checked. One thread at a
/// time; it never waits.
class Quarantine {
public:
    /// Beyond `most_bytes` and one record the oldest is dropped, which takes a GPU whose checks
    /// come to no verdict.
    explicit Quarantine(std::shared_ptr<LogWriter> writer, std::size_t most_bytes = 256 << 20)
        : writer_{std::move(writer)}, most_bytes_{most_bytes} {}

    /// A record that is not `unchecked` waits only to keep its place behind one that is.
    void push(Record record, bool unchecked);
    /// Writes all that waits.
    void release();
    /// Drops and counts what is unchecked, and writes the rest.
    void reject();
    bool wants_verdict() const { return bytes_ > most_bytes_ / 32; }

private:
    struct Held {
        Record record;
        bool unchecked;
    };

    Record take_oldest();

    const std::shared_ptr<LogWriter> writer_;
    const std::size_t most_bytes_;
    std::deque<Held> held_;
    std::size_t bytes_ = 0;
    std::size_t extra_bytes_ = 0;  ///< What a release may add to the writer's queue.
};

}  // namespace spectrad::logs
