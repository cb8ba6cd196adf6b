#pragma once

#include <algorithm>
#include <deque>
#include <memory>

namespace spectrad {

/// Keeps what rests on a GPU's results from a file's writer until they have been checked. One
/// thread at a time; it never waits.
template <class Writer, class Record>
class Quarantine {
public:
    /// Beyond `most_bytes` and one record the oldest is dropped, which takes a GPU whose checks
    /// come to no verdict.
    explicit Quarantine(std::shared_ptr<Writer> writer, std::size_t most_bytes = 256 << 20)
        : writer_{std::move(writer)}, most_bytes_{most_bytes} {}

    /// A record that is not `unchecked` waits only to keep its place behind one that is.
    void push(Record record, bool unchecked) {
        if (!unchecked && held_.empty()) return writer_->push(std::move(record), extra_bytes_);
        bytes_ += record.memory_bytes();
        held_.push_back({std::move(record), unchecked});
        extra_bytes_ = std::max(extra_bytes_, std::min(bytes_, most_bytes_));
        while (held_.size() > 1 && bytes_ > most_bytes_) {
            take_oldest();
            writer_->count_refused(
                "the GPU's results cannot be checked, so records are being dropped");
            while (!held_.empty() && !held_.front().unchecked)
                writer_->push(take_oldest(), extra_bytes_);
        }
    }

    /// Writes all that waits.
    void release() {
        while (!held_.empty()) writer_->push(take_oldest(), extra_bytes_);
    }

    /// Drops and counts what is unchecked, and writes the rest.
    void reject() {
        writer_->count_dropped(
            std::erase_if(held_, [](const Held& held) { return held.unchecked; }));
        release();
        bytes_ = 0;
    }

    bool wants_verdict() const { return bytes_ > most_bytes_ / 32; }

private:
    struct Held {
        Record record;
        bool unchecked;
    };

    Record take_oldest() {
        auto record = std::move(held_.front().record);
        held_.pop_front();
        bytes_ -= record.memory_bytes();
        return record;
    }

    const std::shared_ptr<Writer> writer_;
    const std::size_t most_bytes_;
    std::deque<Held> held_;
    std::size_t bytes_ = 0;
    std::size_t extra_bytes_ = 0;  ///< What a release may add to the writer's queue.
};

}  // namespace spectrad
