#include "views/page/gatherer.h"

#include <cmath>
#include <utility>

namespace spectrad::web {
namespace {

constexpr std::size_t most_frames = 3;

void copy_levels(const Spectra& spectra, Trace trace, std::vector<Curve>& bands) {
    for (std::size_t i = 0; i < spectra.ranges.size(); ++i) {
        const auto& range = spectra.ranges[i];
        const auto levels = range.levels(trace);
        if (i < bands.size())
            bands[i].replace(levels);
        else if (!levels.empty())
            bands.emplace_back(grid_of(range.axis), std::vector(levels.begin(), levels.end()));
    }
}

}  // namespace

void Gatherer::stop() noexcept {
    const std::lock_guard lock{mutex_};
    wanted_ = false;
    frames_.clear();
    next_sample_.reset();
    last_sweep_ns_.reset();
}

std::vector<Frame> Gatherer::take() noexcept {
    const std::unique_lock lock{mutex_, std::try_to_lock};
    if (!lock) return {};
    return std::exchange(frames_, {});
}

void Gatherer::gather(const Spectra& spectra, Trace trace) noexcept {
    const std::lock_guard lock{mutex_};
    if (!wanted_) return;
    try {
        merge(spectra, trace);
    } catch (const std::bad_alloc&) {
        // Viewers see a gap in the sequence, and the pipeline goes on.
        frames_.clear();
    }
}

void Gatherer::merge(const Spectra& spectra, Trace trace) {
    if (frames_.empty() || frames_.back().axis != spectra.ranges.front().axis) {
        if (frames_.size() == most_frames) frames_.erase(frames_.begin());
        frames_.push_back({.axis = spectra.ranges.front().axis,
                           .time_ns = spectra.time_ns,
                           .sequence = spectra.sequence,
                           .swept = spectra.sweep.has_value()});
        copy_levels(spectra, trace, frames_.back().bands);
    } else {
        for (auto band = frames_.back().bands.begin(); const auto& range : spectra.ranges)
            (band++)->merge(range.levels(trace));
    }
    auto& frame = frames_.back();
    frame.spectra = spectra.sequence + spectra.ranges.size() - frame.sequence;
    frame.length_s =
        static_cast<double>(spectra.time_ns - frame.time_ns) / 1e9 + spectra.duration_s;
    frame.is_one_mean = trace == Trace::mean && spectra.sequence == frame.sequence;
    if (!frame.is_one_mean) copy_levels(spectra, Trace::mean, frame.last_mean);
    note_timing(spectra, frame);
}

void Gatherer::note_timing(const Spectra& spectra, Frame& frame) noexcept {
    frame.follows_gap = frame.follows_gap || spectra.lost_samples > 0;
    if (spectra.sweep) {
        // A sweep is stamped with its start and published at its end, so the first tells too.
        const auto span_ns = last_sweep_ns_ && spectra.lost_samples == 0
                                 ? spectra.time_ns - *last_sweep_ns_
                                 : utc_now_ns() - spectra.time_ns;
        frame.period_s = std::max(0.0, static_cast<double>(span_ns) * 1e-9);
        last_sweep_ns_ = spectra.time_ns;
        return;
    }
    // A withheld spectrum or a retune leaves a hole too, though no sample counts as lost.
    const auto first_sample = spectra.ranges.front().first_sample;
    if (next_sample_ && first_sample != *next_sample_) frame.follows_gap = true;
    next_sample_ = first_sample + spectra.frames * spectra.frame_step;
    frame.period_s = std::max(frame.period_s, spectra.duration_s);
}

}  // namespace spectrad::web
