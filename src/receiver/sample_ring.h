#pragma once

#include <memory>

#include "receiver/feed.h"

namespace spectrad {

/// The arrivals of the last moments with their samples, in fixed memory. It has no lock.
class SampleRing {
public:
    struct Entry {
        Arrival arrival;
        std::uint64_t position = 0;  ///< Before `arrival`.
        std::shared_ptr<const StreamInfo> stream;
        std::span<const std::byte> bytes;
    };

    /// The most that it takes for such a stream. Only as much as readers lag behind is touched.
    static std::size_t bytes_for(const StreamInfo& stream, Pace pace);

    explicit SampleRing(std::size_t bytes);

    /// Entries are numbered from 0. These are the oldest that is kept, and the next to be added.
    std::uint64_t begin() const noexcept { return begin_; }
    std::uint64_t end() const noexcept { return end_; }
    const Entry& operator[](std::uint64_t number) const {
        return entries_[number % entries_.size()];
    }
    void forget_before(std::uint64_t number) noexcept { begin_ = std::max(begin_, number); }

    /// Where the samples of the next entry may be written. Empty until older ones are forgotten.
    std::span<std::byte> room() noexcept;
    /// Its `bytes` are the start of room().
    void add(Entry entry) noexcept;

private:
    const std::size_t size_;
    const std::unique_ptr<std::byte[]> memory_;
    std::vector<Entry> entries_;
    std::uint64_t begin_ = 0, end_ = 0;
    std::size_t free_from_ = 0;
};

}  // namespace spectrad
