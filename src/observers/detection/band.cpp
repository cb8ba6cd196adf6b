#include "observers/detection/band.h"

#include <cmath>
#include <utility>

#include "core/copy.h"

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

/// Frames overlap, so a burst's edge can fall in those of several spectra.
std::size_t spectra_in_edge(const Spectra& spectra) {
    if (spectra.sweep) return 0;
    const double overlap = spectra.ranges.front().axis.fft_size - spectra.frame_step;
    const double more = overlap / static_cast<double>(spectra.frames * spectra.frame_step);
    return std::min(1 + static_cast<std::size_t>(more + 0.9), Burst::longest_edge);
}

}  // namespace

Band::Band(const DetectSettings& settings, const Spectra& first, std::size_t range, Ledger& ledger)
    : axis_{first.ranges[range].axis},
      bins_{static_cast<int>(axis_.bins)},
      gap_{bins_in(settings.join_hz.value_or(2.5 * axis_.rbw_hz), axis_)},
      circular_{!first.sweep && axis_.bins == axis_.fft_size},
      floor_{bins_, floor_width_for(settings, axis_)},
      masks_{settings.ignored, axis_, !first.sweep},
      finder_{gap_},
      tracker_{settings, axis_, first.sweep.has_value(), gap_, ledger},
      channels_{settings, axis_, spectra_in_edge(first)},
      ledger_{ledger} {}

void Band::add(std::span<const float> db, const Peaks& peaks, const Moment& moment,
               const Noise& noise, Thresholds thresholds, bool cut_short) {
    const float jump_db = floor_.compare(db, noise, thresholds.keep);
    masks_.watch_spike(db, jump_db, thresholds.keep);
    tracker_.begin(moment, peaks);
    search(db, thresholds);
    tracker_.follow_submerged(floor_, [this](Bins bins) { channels_.note_floor_signal(bins); });
    tracker_.finish();
    channels_.add(db, moment.length_s);
    if (!cut_short && (moment.start_s >= next_lesson_s_ || floor_.young()))
        learn(db, moment, noise);
}

void Band::learn(std::span<const float> db, const Moment& moment, const Noise& noise) {
    constexpr double longest_wide_burst_s = 0.5;
    next_lesson_s_ = moment.start_s + lesson_period_s;
    floor_.learn(db, noise);
    masks_.learn();
    if (rise_.holds(floor_.is_widely_exceeded(noise), moment, 3, longest_wide_burst_s)) {
        if (const auto rise = floor_.adopt_rise(db, noise))
            tracker_.submerge(rise->bins,
                              (rise->contrast_was_db + floor_.contrast_db(rise->bins)) / 2);
        rise_ = {};
    }
    if (const auto change = floor_watch_.look(floor_, noise, moment))
        ledger_.floor_changes.push_back(*change);
}

void Band::interrupt() {
    tracker_.close_all();
    channels_.interrupt();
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
        into = copy_all(db.subspan(part.begin, part.size()), into);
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
    channels_.note_signal(blob.core, tracker_.took_gappy());
}

}  // namespace spectrad::detection
