#pragma once

#include <vector>

#include "engine/engine.h"

namespace spectrad::cpu {

/// Consecutive frames of one slot that belong to one partial. Partials are numbered from 0.
struct Piece {
    std::uint32_t slot, first_frame, frames;
    std::uint64_t partial;
};

/// What a thread takes at a time: pieces of one batch. Its capacity bounds their number.
using Task = std::vector<Piece>;

/// Cuts the batches in flight into tasks, and tracks which partials are closed and delivered.
/// It has no lock of its own.
class Schedule {
public:
    /// At most `window` partials are begun and not yet delivered.
    Schedule(const Job& job, std::uint32_t window);

    void submit(std::uint32_t slot, const Batch& batch);

    bool has_task() const { return cutting_ < submitted_ && open_ - delivered_ < frames_.size(); }
    /// Takes up to `most_frames`, and no more than a share of the batch. Needs has_task().
    void take(Task& task, std::uint32_t most_frames, std::uint32_t shares);
    void computed(const Task& task);

    /// Whether all the frames of that partial have been handed out.
    bool is_closed(std::uint64_t partial) const { return partial < open_; }
    std::uint64_t next_to_deliver() const { return delivered_; }
    /// The frames of the next partial to deliver if the oldest batch has closed it, else 0.
    std::uint32_t frames_due() const;
    void delivered() { ++delivered_; }

    /// Forgets the oldest batch if it is computed and its partials are delivered.
    bool retire_oldest();

private:
    struct Entry {
        std::uint32_t slot = 0;
        Batch batch;
        std::uint32_t cut = 0;
        std::uint64_t closed_by_end = UINT64_MAX;  ///< Known once the whole batch is cut.
    };

    Entry& entry(std::uint64_t number) { return entries_[number % entries_.size()]; }
    void close_partial();
    void pass_finished_batches();

    std::uint64_t average_;
    std::vector<Entry> entries_;
    std::vector<std::uint32_t> uncomputed_;  ///< Frames, by slot.
    std::vector<std::uint32_t> frames_;      ///< Of the closed partials, as a ring.
    std::uint64_t oldest_ = 0, cutting_ = 0, submitted_ = 0;
    std::uint64_t delivered_ = 0, open_ = 0;
    std::uint32_t open_frames_ = 0;
};

}  // namespace spectrad::cpu
