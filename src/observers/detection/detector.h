#pragma once

#include <memory>

#include "core/messages.h"
#include "observers/detection/ledger.h"
#include "observers/detection/settings.h"

namespace spectrad::detection {

class Band;

/// How a pipeline makes its spectra.
struct Framing {
    double overlap = 0.5;
    double interval_s = 0.1;
    std::optional<std::uint64_t> average;  ///< Takes the place of `interval_s`.
};

/// Turns one trace of a pipeline's spectra into signals. One thread at a time.
/// It allocates only for a new axis, or for more or wider signals than it has yet met.
class Detector {
public:
    Detector(DetectSettings settings, const Framing& framing);
    Detector(const Detector&) = delete;
    Detector& operator=(const Detector&) = delete;
    ~Detector();

    /// A gap before the spectrum, or a new axis, first closes the open signals.
    void add(const Spectrum& spectrum);
    /// Ends the open signals where they were last seen.
    void close_all();
    /// Likewise, and forgets the floor and the channels' figures.
    void reset();
    /// The time between the last sweep and the next says nothing of how long a sweep takes.
    void distrust_clock() { clock_trusted_ = false; }

    /// The signals that have been announced or have ended, in order. The caller removes them.
    std::vector<Signal>& news() { return ledger_.news; }
    /// Does not allocate when given the same object again.
    void describe(DetectionStatus& status) const;

    /// How far over the floor noise alone gets in a whole spectrum; 0 until there has been one.
    double noise_reach_db() const { return usual_reach_db_; }
    /// Likewise, the threshold in use.
    double threshold_db() const;

private:
    bool follows_on(const Spectrum& spectrum) const;
    void advance_clock(const Spectrum& spectrum, bool follows);
    Band& band_for(const Spectrum& spectrum);
    std::uint64_t hop_of(const Spectrum& spectrum) const;
    bool is_cut_short(const Spectrum& spectrum) const;

    const DetectSettings settings_;
    const Framing framing_;
    Ledger ledger_;
    std::vector<std::unique_ptr<Band>> bands_;
    std::string_view power_unit_ = "dBFS";
    std::uint64_t next_sample_ = 0;
    double usual_reach_db_ = 0;
    Moment moment_;
    bool clock_trusted_ = false;
};

}  // namespace spectrad::detection
