#include "analysis/slot_ring.h"

namespace spectrad {

SlotRing::SlotRing(const std::vector<std::span<std::byte>>& memory, std::function<void()> make_room)
    : make_room_{std::move(make_room)} {
    for (const auto slot : memory) slots_.push_back({slot});
}

std::optional<SlotLease> SlotRing::lease(bool wait) {
    std::unique_lock lock{mutex_};
    const auto any_free = [&] { return submitted_ - given_back_ < slots_.size(); };
    while (wait && make_room_ && !any_free() && !closed_) {
        lock.unlock();
        make_room_();
        lock.lock();
    }
    if (wait) slot_freed_.wait(lock, [&] { return any_free() || closed_; });
    if (closed_ || !any_free()) return std::nullopt;
    return SlotLease{slots_[submitted_ % slots_.size()].memory};
}

void SlotRing::submit(SlotLease, const FilledSlot& filled) {
    {
        const std::lock_guard lock{mutex_};
        const auto index = static_cast<std::uint32_t>(submitted_++ % slots_.size());
        slots_[index].filled = filled;
        slots_[index].filled.index = index;
        slots_[index].filled.memory = slots_[index].memory;
    }
    slot_filled_.notify_one();
}

std::size_t SlotRing::backlog() const {
    const std::lock_guard lock{mutex_};
    return static_cast<std::size_t>(submitted_ - given_back_);
}

bool SlotRing::await_free(std::size_t slots, std::chrono::nanoseconds most) {
    std::unique_lock lock{mutex_};
    return slot_freed_.wait_for(
        lock, most, [&] { return submitted_ - given_back_ + slots <= slots_.size() || closed_; });
}

void SlotRing::hold_back() {
    const std::lock_guard lock{mutex_};
    first_held_ = std::min(first_held_, submitted_);
}

void SlotRing::release(const TimeLine& line, bool rate_trusted) {
    {
        const std::lock_guard lock{mutex_};
        for (auto held = std::exchange(first_held_, UINT64_MAX); held < submitted_; ++held) {
            auto& filled = slots_[held % slots_.size()].filled;
            filled.stamp.time_ns = line.time_ns_at(filled.first_sample);
            filled.stamp.rate_trusted = filled.stamp.rate_trusted && rate_trusted;
        }
    }
    slot_filled_.notify_one();
}

std::optional<FilledSlot> SlotRing::take(bool wait) {
    std::unique_lock lock{mutex_};
    const auto any_ready = [&] { return taken_ < std::min(submitted_, first_held_); };
    if (wait) slot_filled_.wait(lock, [&] { return any_ready() || closed_; });
    if (!any_ready()) return std::nullopt;
    return slots_[taken_++ % slots_.size()].filled;
}

void SlotRing::give_back(std::span<std::byte> memory) {
    {
        const std::lock_guard lock{mutex_};
        slots_[given_back_++ % slots_.size()].memory = memory;
    }
    slot_freed_.notify_one();
}

void SlotRing::close() {
    {
        const std::lock_guard lock{mutex_};
        closed_ = true;
    }
    slot_filled_.notify_one();
    slot_freed_.notify_one();
}

bool SlotRing::closed() const {
    const std::lock_guard lock{mutex_};
    return closed_;
}

}  // namespace spectrad
