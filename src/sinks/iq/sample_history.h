#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include "core/sample_block.h"

namespace spectrad::iq {

/// A ring of a pipeline's latest samples, with their gaps, tunings and times. Any thread may call
/// anything, and none holds another up for longer than one copy takes.
class SampleHistory {
public:
    /// Samples that follow one another.
    struct Piece {
        std::uint64_t offset = 0;  ///< Among all the bytes that there have been.
        std::uint64_t position = 0, samples = 0;
        std::int64_t time_ns = 0;
    };

    /// The positions, with any gaps among them, that have one and the same stream.
    struct Tuning {
        SampleStream stream;
        std::uint64_t from = 0, to = 0;  ///< `to` is the latest sample's, so far.
    };

    /// The ring grows to `capacity` bytes, which is at least the block's size.
    void append(const SampleBlock& block, std::size_t capacity);
    /// Gives the memory back.
    void clear();

    /// The position of the first sample that is still held after that many more bytes.
    std::uint64_t oldest(std::uint64_t coming_bytes = 0) const;
    /// That of the last sample at or before `position`, or else the oldest. None while it is empty.
    std::optional<Tuning> tuning_at(std::uint64_t position) const;
    /// What is held of those positions.
    std::vector<Piece> pieces(std::uint64_t from, std::uint64_t to) const;
    /// False if they have been overwritten.
    [[nodiscard]] bool read(std::uint64_t offset, std::span<std::byte> into) const;

private:
    struct Run {
        SampleStream stream;
        std::uint64_t tuning_from = 0, offset = 0, position = 0, samples = 0;
        /// Of the latest block. A live clock is corrected as it goes, and a run can last months.
        std::uint64_t timed_position = 0;
        std::int64_t time_ns = 0;

        std::uint64_t end() const { return position + samples; }
        /// Of its first sample from that offset on.
        std::uint64_t position_from(std::uint64_t first_offset) const;
    };

    void grow(std::size_t capacity);
    void copy_in(std::uint64_t offset, std::span<const std::byte> bytes);

    mutable std::mutex mutex_;
    std::unique_ptr<std::byte[]> bytes_;
    std::size_t capacity_ = 0;
    std::uint64_t tail_ = 0, head_ = 0;  ///< The offsets that are held.
    std::deque<Run> runs_;
};

}  // namespace spectrad::iq
