#include "engine/gpu/checker.h"

#include <fmt/core.h>

#include <cmath>
#include <cstring>

#include "engine/cpu/cpu_engine.h"

namespace spectrad::gpu {
namespace {

/// Each engine may be 0.01 dB from the truth, so two may be 0.02 dB apart. As an amplitude:
constexpr float tolerance = 0.0023F;
/// More than 60 dB below the peak, the error that is allowed stops shrinking.
constexpr float weakest_exact_share = 1e-6F;
/// The published floor of -200 dB. Below it, processors differ on denormals.
constexpr float floor_amplitude = 1e-10F;
/// Above it, whether a value overflows depends on the order of the arithmetic.
constexpr float largest_comparable = 1e20F;

std::string difference_in(std::string_view trace, std::span<const float> got,
                          std::span<const float> expected, float peak) {
    if (got.size() != expected.size())
        return fmt::format("the {} has {} bins, not {}", trace, got.size(), expected.size());
    const float weakest = std::sqrt(peak * weakest_exact_share);
    for (std::size_t k = 0; k < got.size(); ++k) {
        const float amplitude = std::sqrt(expected[k]);
        const float allowed = tolerance * std::max(amplitude, weakest) + floor_amplitude;
        if (!(std::abs(std::sqrt(got[k]) - amplitude) <= allowed))
            return fmt::format("bin {} of the {} is {:.6g}, where the CPU gets {:.6g}", k, trace,
                               got[k], expected[k]);
    }
    return {};
}

Job one_frame_of(Job job) {
    job.with_max = job.with_min = false;
    job.average = job.slot_frames = 1;
    job.slot_count = 2;
    job.paced_rate_hz = 1;  // So that the slots are not enlarged.
    return job;
}

}  // namespace

Checker::Checker(CpuSettings settings, const Job& job)
    : job_{job},
      sum_(job.size),
      max_(job.with_max ? job.size : 0),
      min_(job.with_min ? job.size : 0) {
    settings.threads = 1;
    engine_ = make_cpu_engine(settings, one_frame_of(job));
}

void Checker::add(const Partial& frame) {
    for (std::size_t k = 0; k < sum_.size(); ++k) {
        const float power = frame.sum[k];
        sum_[k] += power;
        peak_ = std::isnan(power) ? HUGE_VALF : std::max(peak_, power);
        if (job_.with_max) max_[k] = std::max(max_[k], power);
        if (job_.with_min) min_[k] = std::min(min_[k], power);
    }
}

Verdict Checker::judge(const Partial& partial, std::span<const std::byte> samples,
                       std::span<const Offset> offsets, float shift_bins) {
    std::ranges::fill(sum_, 0.0F);
    std::ranges::fill(max_, 0.0F);
    std::ranges::fill(min_, HUGE_VALF);
    peak_ = 0;
    const auto width = bytes_per_sample(job_.format);
    for (std::size_t frame = 0; frame < partial.frames; ++frame) {
        std::memcpy(engine_->slot(0).data(), &samples[frame * job_.hop * width], job_.size * width);
        engine_->submit(0, {.frames = 1,
                            .offsets = offsets.empty() ? offsets : offsets.subspan(frame, 1),
                            .shift_bins = shift_bins});
        if (engine_->collect(0, *this) != BatchOutcome::done) return {Verdict::Kind::unknown};
    }
    if (peak_ > largest_comparable) return {Verdict::Kind::unknown};

    auto difference =
        difference_in("sum", partial.sum, sum_, peak_ * static_cast<float>(partial.frames));
    if (difference.empty()) difference = difference_in("maximum", partial.max, max_, peak_);
    if (difference.empty()) difference = difference_in("minimum", partial.min, min_, peak_);
    return {difference.empty() ? Verdict::Kind::right : Verdict::Kind::wrong, difference};
}

}  // namespace spectrad::gpu
