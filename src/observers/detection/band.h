#pragma once

#include "observers/detection/channel_bank.h"
#include "observers/detection/floor_watch.h"
#include "observers/detection/masks.h"
#include "observers/detection/tracker.h"

namespace spectrad::detection {

/// Detection on one axis: a fixed pipeline's tuning, or one range of a sweep.
class Band {
public:
    /// `settings` and `ledger` must outlive it.
    Band(const DetectSettings& settings, const Spectra& first, std::size_t range, Ledger& ledger);

    const Axis& axis() const { return axis_; }
    const Tracker& tracker() const { return tracker_; }
    const ChannelBank& channels() const { return channels_; }
    std::optional<double> floor_db() const { return floor_watch_.level_db(); }

    /// The floor does not learn from a spectrum that was `cut_short`.
    void add(std::span<const float> db, const Peaks& peaks, const Moment& moment,
             const Noise& noise, Thresholds thresholds, bool cut_short);
    /// Ends the open signals where they were last seen.
    void interrupt();

private:
    void learn(std::span<const float> db, const Moment& moment, const Noise& noise);
    void search(std::span<const float> db, Thresholds thresholds);
    void search(std::span<const float> db, Bins loud, Bins beyond_end, Thresholds thresholds);
    void take(Blob blob, Excerpt excerpt, bool beside_stronger);

    const Axis axis_;
    const int bins_, gap_;
    /// A whole FFT's last bin is next to its first, and a signal's skirts go round.
    const bool circular_;
    NoiseFloor floor_;
    Masks masks_;
    BlobFinder finder_;
    Tracker tracker_;
    ChannelBank channels_;
    FloorWatch floor_watch_;
    Lasting rise_;
    Ledger& ledger_;
    std::vector<float> copy_;
    double next_lesson_s_ = 0;
};

}  // namespace spectrad::detection
