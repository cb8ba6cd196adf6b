#include "observers/detection/peaks.h"

#include <cmath>

namespace spectrad::detection {

Peaks::Peaks(std::span<const float> mean, std::span<const float> max, double frames,
             double noise_bins)
    : mean_{mean},
      max_{max},
      noise_bins_{noise_bins},
      crest_db_{static_cast<float>(10 * std::log10(std::log(frames) + 3))} {}

Peaks::Reading Peaks::of(const Excerpt& db, Bins bins, float peak_db, double power) const {
    if (mean_.empty() || max_.empty()) return {peak_db};
    const auto count = static_cast<int>(mean_.size());
    float top_db = peak_db;
    // From `db`, in which what is masked has been cut down. It may go round the band's end.
    for (int bin = bins.begin; bin < bins.end; ++bin) {
        const int at = bin < 0 ? bin + count : bin < count ? bin : bin - count;
        top_db = std::max(top_db, db[bin] + max_[at] - mean_[at]);
    }
    // One that only moves, as a chirp does, never has more in a bin than in all of them on average.
    return {top_db, top_db > peak_db + crest_db_ &&
                        std::pow(10.0, top_db / 10.0) > 2 * power / noise_bins_};
}

}  // namespace spectrad::detection
