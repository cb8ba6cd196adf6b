#pragma once

#include <vector>

#include "engine/engine.h"

namespace spectrad::gpu {

/// One batch's partials, kept so that they can cross threads and be checked before any is used.
class StoredPartials final : public ResultSink {
public:
    /// Makes room for the longest batch. Pages that no batch reaches are never touched.
    void reserve_for(const Job& job) {
        const std::size_t most = std::min<std::uint64_t>(
            job.slot_frames,
            job.slot_frames / job.average + job.slot_frames / (most_frames_in_partial / 2) + 4);
        entries_.reserve(most);
        values_.reserve(most * job.size * (1 + job.with_max + job.with_min));
    }

    void clear() noexcept {
        entries_.clear();
        values_.clear();
        bytes_read_ = 0;
    }

    void add(const Partial& partial) override {
        entries_.push_back({partial.frames, values_.size(), partial.sum.size(), partial.max.size(),
                            partial.min.size(), partial.backend});
        for (const auto trace : {partial.sum, partial.max, partial.min})
            values_.insert(values_.end(), trace.begin(), trace.end());
    }

    void read_from_gpu(std::uint64_t bytes) override { bytes_read_ += bytes; }
    std::uint64_t bytes_read() const noexcept { return bytes_read_; }

    std::size_t size() const noexcept { return entries_.size(); }

    Partial operator[](std::size_t index) const noexcept {
        const Entry& entry = entries_[index];
        const auto values = std::span{values_}.subspan(entry.start);
        return {entry.frames, values.first(entry.sum), values.subspan(entry.sum, entry.max),
                values.subspan(entry.sum + entry.max, entry.min), entry.backend};
    }

private:
    struct Entry {
        std::uint32_t frames;
        std::size_t start, sum, max, min;
        std::string_view backend;
    };
    std::vector<Entry> entries_;
    std::vector<float> values_;
    std::uint64_t bytes_read_ = 0;
};

}  // namespace spectrad::gpu
