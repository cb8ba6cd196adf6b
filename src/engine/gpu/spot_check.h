#pragma once

#include <utility>

#include "core/clock.h"
#include "engine/gpu/checker.h"
#include "engine/gpu/stored_partials.h"

namespace spectrad::gpu {

struct SpotCheckRate {
    /// A check is due when both have passed since the last.
    SteadyClock::duration period = std::chrono::seconds{1};
    std::uint64_t frames = 100;
};

/// Picks batches whose first frame is computed on the CPU too, one at a time. It keeps a copy of
/// the whole batch, so that nothing of it is lost if the GPU proves wrong.
class SpotCheck {
public:
    SpotCheck(const CpuSettings& cpu, const Job& job, const SpotCheckRate& rate)
        : rate_{rate}, checker_{cpu, job} {
        samples_.reserve(job.slot_bytes());
    }

    /// Call it for every batch that goes to the GPU. True if this one is to be checked.
    bool picks(std::uint32_t slot, const Batch& batch, std::span<const std::byte> samples) {
        const auto frames_before = std::exchange(frames_since_, frames_since_ + batch.frames);
        if (slot_ || batch.frames == 0) return false;
        const auto now = SteadyClock::now();
        if (last_ && (frames_before < rate_.frames || now - *last_ < rate_.period)) return false;
        last_ = now;
        frames_since_ = batch.frames;
        slot_ = slot;
        samples_.assign(samples.begin(), samples.end());
        return true;
    }

    bool holds(std::uint32_t slot) const noexcept { return slot_ == slot; }
    std::span<const std::byte> samples() const noexcept { return samples_; }

    Verdict judge(const StoredPartials& partials) {
        if (partials.size() == 0 || partials[0].frames != 1)
            return {Verdict::Kind::wrong, "the frame to be checked is missing"};
        return checker_.judge(partials[0], samples_);
    }

    /// The slot has been collected.
    void release(std::uint32_t slot) noexcept {
        if (holds(slot)) slot_.reset();
    }

private:
    SpotCheckRate rate_;
    Checker checker_;
    std::vector<std::byte> samples_;
    std::optional<std::uint32_t> slot_;
    std::optional<SteadyClock::time_point> last_;
    std::uint64_t frames_since_ = 0;
};

}  // namespace spectrad::gpu
