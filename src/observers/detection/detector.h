#pragma once

#include <memory>

#include "core/spectra.h"
#include "core/status.h"
#include "observers/detection/ledger.h"
#include "observers/detection/settings.h"

namespace spectrad::detection {

class Band;

/// Turns the least noisy trace of a pipeline's spectra into signals. One thread at a time.
/// It allocates only for a retune, a new axis, or more or wider signals than it has yet met.
class Detector {
public:
    explicit Detector(DetectSettings settings);
    Detector(const Detector&) = delete;
    Detector& operator=(const Detector&) = delete;
    ~Detector();

    /// A gap before the spectrum, or a new axis, first closes the open signals.
    void add(const Spectra& spectra);
    /// Ends the open signals where they were last seen.
    void close_all();
    /// Likewise, and forgets the floor and the channels' figures.
    void reset();
    /// The time between the last sweep and the next says nothing of how long a sweep takes.
    void distrust_clock() { clock_trusted_ = false; }

    /// The signals that have been announced or have ended, in order. The caller removes them.
    std::vector<SignalEvent>& news() { return ledger_.news; }
    /// Likewise.
    std::vector<FloorChange>& floor_changes() { return ledger_.floor_changes; }
    /// A channel whose bursts have been too short for a duty cycle, if there is one.
    const ChannelSettings* too_brief() const;
    std::uint64_t dropped() const { return ledger_.dropped; }
    /// Does not allocate when given the same object again.
    void describe(DetectionStatus& status) const;

    /// How far over the floor noise alone gets in a whole spectrum; 0 until there has been one.
    double noise_reach_db() const { return usual_reach_db_; }
    /// Likewise, the threshold in use.
    double threshold_db() const;

private:
    void advance_clock(const Spectra& spectra, bool follows);

    const DetectSettings settings_;
    Ledger ledger_;
    std::vector<std::unique_ptr<Band>> bands_;
    std::string_view unit_ = "dBFS", power_unit_ = "dBFS";
    std::uint64_t next_sample_ = 0, tuning_ = 0;
    double usual_reach_db_ = 0;
    Moment moment_;
    bool clock_trusted_ = false;
};

}  // namespace spectrad::detection
