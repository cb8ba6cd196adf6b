#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <utility>

namespace spectrad {

/// When a GPU's results were yet to be checked, and when they were last wrong. A signal that wrong
/// spectra made up ends only with the right ones that follow, so it is judged by its start.
class SuspectTimes {
public:
    void hear(std::int64_t spectrum_ns, bool from_gpu) {
        if (wrong_until_ns_ == INT64_MAX) wrong_until_ns_ = spectrum_ns;
        if (from_gpu && !unchecked_from_ns_) unchecked_from_ns_ = spectrum_ns;
    }
    void confirm() { unchecked_from_ns_.reset(); }
    void reject() {
        if (const auto from_ns = std::exchange(unchecked_from_ns_, std::nullopt)) {
            wrong_from_ns_ = *from_ns;
            wrong_until_ns_ = INT64_MAX;
        }
    }

    bool any_unchecked() const { return unchecked_from_ns_.has_value(); }
    bool is_unchecked(std::int64_t time_ns) const {
        return time_ns >= unchecked_from_ns_.value_or(INT64_MAX);
    }
    bool was_wrong(std::int64_t time_ns) const {
        return time_ns >= wrong_from_ns_ && time_ns < wrong_until_ns_;
    }

private:
    std::optional<std::int64_t> unchecked_from_ns_;
    std::int64_t wrong_from_ns_ = 0, wrong_until_ns_ = 0;
};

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
