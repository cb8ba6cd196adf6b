#include "engine/cpu/schedule.h"

namespace spectrad::cpu {

Schedule::Schedule(const Job& job, std::uint32_t window)
    : average_{job.average},
      entries_(job.slot_count),
      uncomputed_(job.slot_count),
      frames_(window) {}

void Schedule::submit(std::uint32_t slot, const Batch& batch) {
    entry(submitted_++) = {slot, batch};
    uncomputed_[slot] = batch.frames;
    pass_finished_batches();
}

void Schedule::take(Task& task, std::uint32_t most_frames, std::uint32_t shares) {
    Entry& from = entry(cutting_);
    auto& lacking = from.batch.lead;
    auto budget = std::min(most_frames, (from.batch.frames + shares - 1) / shares);
    task.clear();
    while (from.cut < from.batch.frames && task.size() < task.capacity() && has_task()) {
        const auto whole = static_cast<std::uint32_t>(std::min<std::uint64_t>(
            lacking,
            std::min(most_frames_in_partial - open_frames_, from.batch.frames - from.cut)));
        // A partial that two threads share is put in order twice.
        if (whole > budget && !task.empty()) break;
        const auto frames = std::min(whole, budget);
        task.push_back({from.slot, from.cut, frames, open_});
        from.cut += frames;
        open_frames_ += frames;
        budget -= frames;
        lacking -= frames;
        if (lacking == 0 || open_frames_ == most_frames_in_partial) close_partial();
        if (lacking == 0) lacking = average_;
    }
    pass_finished_batches();
}

void Schedule::computed(const Task& task) {
    for (const Piece& piece : task) uncomputed_[piece.slot] -= piece.frames;
}

std::uint32_t Schedule::frames_due() const {
    const auto closed = std::min(open_, entries_[oldest_ % entries_.size()].closed_by_end);
    return delivered_ < closed ? frames_[delivered_ % frames_.size()] : 0;
}

bool Schedule::retire_oldest() {
    const Entry& oldest = entry(oldest_);
    if (delivered_ < oldest.closed_by_end || uncomputed_[oldest.slot] > 0) return false;
    ++oldest_;
    return true;
}

void Schedule::close_partial() {
    frames_[open_++ % frames_.size()] = open_frames_;
    open_frames_ = 0;
}

void Schedule::pass_finished_batches() {
    for (; cutting_ < submitted_; ++cutting_) {
        Entry& next = entry(cutting_);
        if (next.cut < next.batch.frames) return;
        if (next.batch.closes && open_frames_ > 0) close_partial();
        next.closed_by_end = open_;
    }
}

}  // namespace spectrad::cpu
