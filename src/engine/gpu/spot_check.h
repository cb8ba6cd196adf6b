#pragma once

#include <utility>

#include "core/clock.h"
#include "core/copy.h"
#include "engine/gpu/checker.h"
#include "engine/gpu/stored_partials.h"

namespace spectrad::gpu {

struct SpotCheckRate {
    /// A check is due when both have passed since the last.
    SteadyClock::duration period = std::chrono::seconds{1};
    std::uint64_t frames = 100;
};

/// Picks frames to compute on the CPU too, one at a time. It copies each before the GPU has it.
class SpotCheck {
public:
    SpotCheck(const CpuSettings& cpu, const Job& job, const SpotCheckRate& rate)
        : rate_{rate},
          checker_{cpu, job},
          hop_bytes_{job.hop * bytes_per_sample(job.format)},
          samples_(job.size * bytes_per_sample(job.format)) {}

    /// Call it for every batch that goes to the GPU. Gives the frame to be checked, if any.
    std::optional<std::uint32_t> picks(std::uint32_t slot, const Batch& batch,
                                       std::span<const std::byte> samples) {
        const auto frames_before = std::exchange(frames_since_, frames_since_ + batch.frames);
        if (slot_ || batch.frames == 0) return std::nullopt;
        const auto now = SteadyClock::now();
        if (last_ && (frames_before < rate_.frames || now - *last_ < rate_.period))
            return std::nullopt;
        last_ = now;
        frames_since_ = batch.frames;
        slot_ = slot;
        // A fault may touch only one core, or one part of the slot. Steps of the golden ratio
        // spread the checks evenly over batches of any length.
        frame_ = static_cast<std::uint32_t>(std::uint64_t{place_} * batch.frames >> 32);
        place_ += 0x9e3779b9;
        copy_all(samples.subspan(frame_ * hop_bytes_, samples_.size()), samples_.data());
        offset_ = batch.offset_of(frame_);
        shift_bins_ = batch.shift_bins;
        return frame_;
    }

    /// The next batch with a frame is checked, whenever it comes.
    void make_due() noexcept { last_.reset(); }

    bool holds(std::uint32_t slot) const noexcept { return slot_ == slot; }
    std::size_t frame_bytes() const noexcept { return samples_.size(); }

    Verdict judge(const StoredPartials& partials) {
        std::uint32_t first = 0;
        for (std::size_t k = 0; k < partials.size(); first += partials[k++].frames)
            if (first == frame_ && partials[k].frames == 1)
                return checker_.judge(partials[k], samples_, {&offset_, 1}, shift_bins_);
        return {Verdict::Kind::wrong, "the frame to be checked is missing"};
    }

    /// The slot has been collected.
    void release(std::uint32_t slot) noexcept {
        if (holds(slot)) slot_.reset();
    }

private:
    SpotCheckRate rate_;
    Checker checker_;
    std::size_t hop_bytes_;
    std::vector<std::byte> samples_;
    Offset offset_;
    float shift_bins_ = 0;
    std::uint32_t frame_ = 0;
    std::uint32_t place_ = 0;  ///< Of the next check within its batch, in units of 2^-32.
    std::optional<std::uint32_t> slot_;
    std::optional<SteadyClock::time_point> last_;
    std::uint64_t frames_since_ = 0;
};

}  // namespace spectrad::gpu
