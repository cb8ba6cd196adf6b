#include "sinks/iq/sample_history.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/clock.h"

namespace spectrad::iq {
namespace {

/// Bounds the memory for a source that has a gap every few samples.
constexpr std::size_t most_runs = 1 << 15;

}  // namespace

std::uint64_t SampleHistory::Run::position_from(std::uint64_t first_offset) const {
    const auto size = bytes_per_sample(stream.format);
    const auto gone = first_offset - std::min(first_offset, offset);
    return position + std::min((gone + size - 1) / size, samples);
}

void SampleHistory::append(const SampleBlock& block, std::size_t capacity) {
    const std::lock_guard lock{mutex_};
    if (capacity > capacity_) grow(capacity);
    if (block.begins_run || runs_.empty()) {
        const bool same = !runs_.empty() && runs_.back().stream == block.stream;
        runs_.push_back({block.stream, same ? runs_.back().tuning_from : block.position, head_,
                         block.position});
    }
    auto& run = runs_.back();
    run.samples += block.samples();
    run.timed_position = block.position;
    run.time_ns = block.time_ns;

    copy_in(head_, block.bytes);
    head_ += block.bytes.size();
    tail_ = std::max(tail_, head_ - std::min<std::uint64_t>(head_, capacity_));
    while (runs_.size() > most_runs || (runs_.size() > 1 && runs_[1].offset <= tail_))
        runs_.pop_front();
}

void SampleHistory::grow(std::size_t capacity) {
    // Left untouched, so that it takes memory only as it fills.
    const auto old = std::exchange(bytes_, std::make_unique_for_overwrite<std::byte[]>(capacity));
    const auto old_capacity = std::exchange(capacity_, capacity);
    for (auto offset = tail_; offset < head_;) {
        const auto at = static_cast<std::size_t>(offset % old_capacity);
        const auto count = std::min(old_capacity - at, static_cast<std::size_t>(head_ - offset));
        copy_in(offset, {old.get() + at, count});
        offset += count;
    }
}

void SampleHistory::copy_in(std::uint64_t offset, std::span<const std::byte> bytes) {
    const auto at = static_cast<std::size_t>(offset % capacity_);
    const auto first = std::min(bytes.size(), capacity_ - at);
    std::memcpy(bytes_.get() + at, bytes.data(), first);
    std::memcpy(bytes_.get(), bytes.data() + first, bytes.size() - first);
}

void SampleHistory::clear() {
    const std::lock_guard lock{mutex_};
    bytes_.reset();
    capacity_ = 0;
    tail_ = head_;
    runs_.clear();
}

std::uint64_t SampleHistory::oldest(std::uint64_t coming_bytes) const {
    const std::lock_guard lock{mutex_};
    if (runs_.empty()) return 0;
    const auto head = head_ + coming_bytes;
    const auto tail = std::max(tail_, head - std::min<std::uint64_t>(head, capacity_));
    const auto later = std::ranges::upper_bound(runs_, tail, {}, &Run::offset);
    return (later == runs_.begin() ? *later : later[-1]).position_from(tail);
}

std::optional<SampleHistory::Tuning> SampleHistory::tuning_at(std::uint64_t position) const {
    const std::lock_guard lock{mutex_};
    if (runs_.empty()) return std::nullopt;
    const auto later = std::ranges::upper_bound(runs_, position, {}, &Run::position);
    const auto& run = later == runs_.begin() ? *later : later[-1];
    const auto next = std::ranges::upper_bound(runs_, run.tuning_from, {}, &Run::tuning_from);
    return Tuning{run.stream, run.tuning_from, next[-1].end()};
}

std::vector<SampleHistory::Piece> SampleHistory::pieces(std::uint64_t from,
                                                        std::uint64_t to) const {
    const std::lock_guard lock{mutex_};
    std::vector<Piece> found;
    for (auto run = std::ranges::upper_bound(runs_, from, {}, &Run::end);
         run != runs_.end() && run->position < to; ++run) {
        const auto first = std::max(from, run->position_from(tail_));
        const auto end = std::min(to, run->end());
        if (first >= end) continue;
        const double rate_hz = run->stream.sample_rate_hz;
        const auto timed = run->timed_position;
        found.push_back(
            {run->offset + (first - run->position) * bytes_per_sample(run->stream.format), first,
             end - first,
             run->time_ns + (first < timed ? -duration_ns(timed - first, rate_hz)
                                           : duration_ns(first - timed, rate_hz))});
    }
    return found;
}

bool SampleHistory::read(std::uint64_t offset, std::span<std::byte> into) const {
    const std::lock_guard lock{mutex_};
    if (offset < tail_ || offset + into.size() > head_) return false;
    const auto at = static_cast<std::size_t>(offset % capacity_);
    const auto first = std::min(into.size(), capacity_ - at);
    std::memcpy(into.data(), bytes_.get() + at, first);
    std::memcpy(into.data() + first, bytes_.get(), into.size() - first);
    return true;
}

}  // namespace spectrad::iq
