#include "analysis/averager.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/copy.h"
#include "core/decibels.h"

namespace spectrad {

Averager::Averager(const Settings& settings)
    : settings_{settings},
      sum_(settings.fft_size),
      mean_(settings.fft_size),
      max_(settings.with_max ? settings.fft_size : 0),
      min_(settings.with_min ? settings.fft_size : 0) {
    // The mean is made even where it is not published: it is the trace that shows a NaN.
    const std::array wanted{true, settings.with_max, settings.with_min};
    for (std::size_t i = 0; i < wanted.size(); ++i)
        if (wanted[i]) values_[i].resize(bin_count(settings.order, settings.fft_size));
}

std::uint64_t Averager::memory_bytes(const Settings& settings) {
    const unsigned traces = 1 + settings.with_max + settings.with_min;
    return std::uint64_t{settings.fft_size} * (sizeof(double) + sizeof(float) * 2 * traces);
}

void Averager::add(const PowerSums& part) noexcept {
    if (frames_ == 0) {
        std::ranges::copy(part.sum, sum_.begin());
        copy_all(part.max, max_.data());
        copy_all(part.min, min_.data());
    } else {
        for (std::size_t k = 0; k < sum_.size(); ++k) sum_[k] += part.sum[k];
        for (std::size_t k = 0; k < max_.size(); ++k) max_[k] = std::max(max_[k], part.max[k]);
        for (std::size_t k = 0; k < min_.size(); ++k) min_[k] = std::min(min_[k], part.min[k]);
    }
    frames_ += part.frames;
}

bool Averager::finish() noexcept {
    const double share = 1 / static_cast<double>(std::exchange(frames_, 0));
    for (std::size_t k = 0; k < sum_.size(); ++k) mean_[k] = static_cast<float>(sum_[k] * share);
    return convert({1, mean_, max_, min_});
}

bool Averager::finish_with(const PowerSums& last) noexcept {
    if (frames_ == 0) return convert(last);
    add(last);
    return finish();
}

bool Averager::convert(const PowerSums& whole) noexcept {
    const double offset_db = settings_.offset_db;
    const double frames_db = 10 * std::log10(static_cast<double>(whole.frames));
    return convert(Trace::mean, whole.sum, offset_db - frames_db) &&
           (!settings_.with_max || convert(Trace::max, whole.max, offset_db)) &&
           (!settings_.with_min || convert(Trace::min, whole.min, offset_db));
}

bool Averager::convert(Trace trace, std::span<const float> powers, double offset_db) noexcept {
    float* const out = values_[static_cast<std::size_t>(trace)].data();
    const std::size_t size = powers.size(), half = size / 2;
    const auto part = [&](std::size_t from, std::size_t to, std::size_t at, double extra_db = 0) {
        return to_decibels(powers.subspan(from, to - from),
                           static_cast<float>(offset_db + extra_db), out + at);
    };
    if (settings_.order == BinOrder::centred)
        return part(size - half, size, 0) && part(0, size - half, half);
    if (settings_.order == BinOrder::mirrored) {
        const bool finite = part(0, size, 0);
        std::reverse(out, out + half + 1);
        std::reverse(out + half + 1, out + size);
        return finite;
    }
    // DC, and the Nyquist bin of an even size, have no negative twin.
    const std::size_t twins_end = size - half;
    const bool finite = part(0, 1, 0) && part(1, twins_end, 1, 10 * std::log10(2.0)) &&
                        part(twins_end, half + 1, twins_end);
    if (settings_.order == BinOrder::one_sided_reversed) std::reverse(out, out + half + 1);
    return finite;
}

}  // namespace spectrad
