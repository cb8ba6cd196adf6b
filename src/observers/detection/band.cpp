#include "observers/detection/band.h"

#include <cmath>
#include <utility>

namespace spectrad::detection {
namespace {

/// Learning costs more than all the rest, and no floor drifts faster than this can follow.
constexpr double lesson_period_s = 0.099;

int bins_in(double hz, const Axis& axis) {
    return static_cast<int>(std::min<double>(std::ceil(hz / axis.step_hz), axis.bins));
}

int floor_width_for(const DetectSettings& settings, const Axis& axis) {
    constexpr double wider_than_television_hz = 10e6;
    const double third_hz = axis.step_hz * axis.bins / 3;
    return bins_in(settings.floor_width_hz.value_or(std::min(third_hz, wider_than_television_hz)),
                   axis);
}

}  // namespace

Band::Band(const DetectSettings& settings, const Axis& axis, bool swept, Ledger& ledger)
    : axis_{axis},
      bins_{static_cast<int>(axis_.bins)},
      gap_{bins_in(settings.join_hz.value_or(2.5 * axis.rbw_hz), axis)},
      circular_{!swept && axis_.bins == axis_.fft_size},
      floor_{bins_, floor_width_for(settings, axis_)},
      masks_{settings.ignored, axis_, !swept},
      finder_{gap_},
      tracker_{settings, axis, swept, gap_, ledger} {
    for (std::size_t index = 0; index < settings.channels.size(); ++index)
        if (const auto& span = settings.channels[index].span; ChannelMeter::fits(span, axis_))
            channels_.push_back({index, {span, axis_, settings.occupancy_window_s}});
}

void Band::add(std::span<const float> db, const Moment& moment, const Noise& noise,
               Thresholds thresholds, bool cut_short) {
    const float jump_db = floor_.compare(db, noise, thresholds.keep);
    masks_.watch_spike(db, jump_db, thresholds.keep);
    tracker_.begin(moment);
    search(db, thresholds);
    tracker_.finish();
    for (auto& channel : channels_) channel.meter.add(db, moment.length_s);

    if (cut_short || (moment.start_s < next_lesson_s_ && !floor_.young())) return;
    next_lesson_s_ = moment.start_s + lesson_period_s;
    floor_.learn(db, noise);
    masks_.learn();
}

void Band::search(std::span<const float> db, Thresholds thresholds) {
    auto loud = floor_.next_loud(0, gap_);
    Bins lowest;  // Kept until last, in case it goes on from the highest.
    if (circular_ && loud.begin == 0)
        lowest = std::exchange(loud, floor_.next_loud(loud.end, gap_));
    for (; !loud.empty(); loud = floor_.next_loud(loud.end, gap_))
        search(db, loud, loud.end == bins_ ? std::exchange(lowest, {}) : Bins{}, thresholds);
    if (!lowest.empty()) search(db, lowest, {}, thresholds);
}

void Band::search(std::span<const float> db, Bins loud, Bins beyond_end, Thresholds thresholds) {
    const Bins all{loud.begin, loud.end + beyond_end.size()};
    if (std::ssize(copy_) < all.size()) copy_.resize(all.size());
    float* into = copy_.data();
    for (const auto part : {loud, beyond_end}) {
        const Excerpt copy{part, into};
        into = std::ranges::copy(db.subspan(part.begin, part.size()), into).out;
        masks_.apply(db, copy);
    }
    const Excerpt excerpt{all, copy_.data()};
    for (int bin = all.begin;;) {
        const auto blobs = finder_.next(excerpt, bin, floor_, thresholds);
        if (blobs.empty()) return;
        for (const auto& blob : blobs) take(blob, excerpt, &blob != blobs.data());
    }
}

void Band::take(Blob blob, Excerpt excerpt, bool beside_stronger) {
    if (blob.peak_bin >= bins_) {
        for (auto* bins : {&blob.core, &blob.zone, &excerpt.bins}) *bins = bins->moved(-bins_);
        blob.peak_bin -= bins_;
    }
    if (masks_.explain(blob.core) || !tracker_.take(blob, excerpt, beside_stronger)) return;
    for (auto& channel : channels_) channel.meter.note_signal(blob.core);
}

void Band::describe(std::span<ChannelStatus> channels) const {
    for (const auto& [index, meter] : channels_) {
        channels[index].power_db = meter.power_db();
        channels[index].occupancy = meter.occupancy();
    }
}

}  // namespace spectrad::detection
