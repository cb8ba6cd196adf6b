#include "views/page/gatherer.h"

#include <cmath>
#include <utility>

namespace spectrad::web {
namespace {

constexpr std::size_t most_frames = 3;

}  // namespace

void Gatherer::stop() noexcept {
    const std::lock_guard lock{mutex_};
    wanted_ = false;
    frames_.clear();
    next_range_ = 0;
    next_sample_.reset();
    last_sweep_ns_.reset();
}

std::vector<Frame> Gatherer::take() noexcept {
    const std::unique_lock lock{mutex_, std::try_to_lock};
    if (!lock || next_range_ != 0) return {};
    return std::exchange(frames_, {});
}

void Gatherer::gather(const Spectrum& spectrum) noexcept {
    const std::lock_guard lock{mutex_};
    if (!wanted_) return;
    try {
        merge(spectrum);
    } catch (const std::bad_alloc&) {
        // Viewers see a gap in the sequence, and the pipeline goes on.
        frames_.clear();
        next_range_ = 0;
    }
}

void Gatherer::merge(const Spectrum& spectrum) {
    const auto place = spectrum.swept.value_or(SweepPlace{});
    if (place.range != next_range_) return;  // It was started in mid-sweep.
    if (place.range == 0 && !continues_frame(spectrum)) {
        if (frames_.size() == most_frames) frames_.erase(frames_.begin());
        frames_.push_back({.time_ns = spectrum.time_ns,
                           .sequence = spectrum.sequence,
                           .swept = spectrum.swept.has_value()});
    }
    auto& frame = frames_.back();
    if (place.range == frame.bands.size())
        frame.bands.emplace_back(spectrum);
    else if (auto& band = frame.bands[place.range]; band.fits(spectrum.axis))
        band.merge(spectrum.values);
    else
        band = Band{spectrum};
    frame.spectra = spectrum.sequence - frame.sequence + 1;
    note_timing(spectrum, frame);
    next_range_ = (place.range + 1) % place.ranges;
}

bool Gatherer::continues_frame(const Spectrum& spectrum) const noexcept {
    return !frames_.empty() && frames_.back().bands.front().fits(spectrum.axis);
}

void Gatherer::note_timing(const Spectrum& spectrum, Frame& frame) noexcept {
    frame.follows_gap = frame.follows_gap || spectrum.lost_samples > 0;
    if (spectrum.swept) {
        if (spectrum.swept->range != 0) return;
        // A sweep is stamped with its start and published at its end, so the first tells too.
        const auto span_ns = last_sweep_ns_ && spectrum.lost_samples == 0
                                 ? spectrum.time_ns - *last_sweep_ns_
                                 : utc_now_ns() - spectrum.time_ns;
        frame.period_s = std::max(0.0, static_cast<double>(span_ns) * 1e-9);
        last_sweep_ns_ = spectrum.time_ns;
        return;
    }
    const auto size = spectrum.axis.fft_size;
    const auto hop = size - static_cast<std::uint32_t>(std::floor(size * overlap_));
    const auto samples = spectrum.frames * hop;
    // A withheld spectrum or a retune leaves a hole too, though no sample counts as lost.
    if (next_sample_ && spectrum.first_sample != *next_sample_) frame.follows_gap = true;
    next_sample_ = spectrum.first_sample + samples;
    frame.period_s =
        std::max(frame.period_s, static_cast<double>(samples) / spectrum.axis.sample_rate_hz);
}

}  // namespace spectrad::web
