#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "core/gain.h"
#include "engine/job.h"
#include "receiver/stream_clock.h"

namespace spectrad {

/// When and how a slot's samples were taken. A slot never spans a gap or a retune.
struct SlotStamp {
    /// Of the slot's first sample. For a live source it is on the steady clock.
    std::int64_t time_ns = 0;
    std::int64_t utc_offset_ns = 0;  ///< What makes `time_ns` UTC.
    double center_hz = 0;
    std::uint32_t hop = 0;             ///< Of a sweep.
    std::optional<Gain> retuned_gain;  ///< As it was asked for, as calibrations know it.
    std::optional<Gain> gain;          ///< As the radio has it.
    std::uint64_t tuning = 0;
    bool rate_trusted = true;  ///< False if the samples come at another rate than the axis has.
    std::optional<double> radio_hz;  ///< Where that is not `center_hz`, as for a zoom.
    std::uint32_t stream = 0;  ///< Another after each hop, and opening or change of the source.
};

struct FilledSlot {
    std::uint32_t index = 0;
    std::span<std::byte> memory;
    Batch batch;
    SlotStamp stamp;
    std::uint64_t first_sample = 0;
    std::uint64_t fresh_samples = 0;  ///< Those in its frames that were in no earlier frame.
    std::uint64_t lost_before = 0;    ///< By the source and the capture, since the run began.
};

/// The right to write one slot. Submitting takes it away, so that the capture thread cannot touch
/// memory that a GPU may be reading.
class [[nodiscard]] SlotLease {
public:
    SlotLease(SlotLease&& other) noexcept : memory_{std::exchange(other.memory_, {})} {}
    SlotLease& operator=(SlotLease&& other) noexcept {
        memory_ = std::exchange(other.memory_, {});
        return *this;
    }

    std::span<std::byte> memory() const noexcept {
        if (memory_.empty()) std::terminate();  // Already submitted.
        return memory_;
    }

private:
    friend class SlotRing;
    explicit SlotLease(std::span<std::byte> memory) : memory_{memory} {}
    std::span<std::byte> memory_;
};

/// Passes slots from the capture thread to the compute thread and back, in turn.
class SlotRing {
public:
    /// Where one thread does both jobs, lease() calls `make_room` rather than wait. It must give a
    /// slot back, or close the ring.
    SlotRing(const std::vector<std::span<std::byte>>& memory, std::function<void()> make_room);

    // The capture thread, which holds one lease at a time.

    /// None if no slot is free and `wait` is false, or once the ring is closed.
    std::optional<SlotLease> lease(bool wait);
    void submit(SlotLease lease, const FilledSlot& filled);
    /// Slots submitted and not yet given back.
    std::size_t backlog() const;
    std::size_t size() const noexcept { return slots_.size(); }
    /// Waits until that many are not, or the ring is closed. False if the time ran out first.
    bool await_free(std::size_t slots, std::chrono::nanoseconds most);
    /// Keeps the slots submitted from now on from the compute thread, until release().
    void hold_back();
    /// Lets them go, each with the time that `line` now gives it, and any doubt that has arisen.
    void release(const TimeLine& line, bool rate_trusted);

    // The compute thread.

    /// None if no slot is ready and `wait` is false, or once the ring is closed and empty.
    std::optional<FilledSlot> take(bool wait);
    /// Frees the oldest slot taken, whose memory may have moved.
    void give_back(std::span<std::byte> memory);

    /// Either thread, when it will do no more.
    void close();
    bool closed() const;

private:
    struct Slot {
        std::span<std::byte> memory;
        FilledSlot filled;
    };

    std::vector<Slot> slots_;
    const std::function<void()> make_room_;
    mutable std::mutex mutex_;
    std::condition_variable slot_filled_, slot_freed_;
    std::uint64_t submitted_ = 0, taken_ = 0, given_back_ = 0;
    std::uint64_t first_held_ = UINT64_MAX;
    bool closed_ = false;
};

}  // namespace spectrad
