#pragma once

#include "core/status.h"
#include "observers/band_power.h"
#include "observers/detection/bin_index.h"
#include "observers/detection/burst.h"
#include "observers/detection/settings.h"
#include "observers/detection/time_window.h"

namespace spectrad::detection {

/// The figures of all the channels that lie on one axis. A quiet channel costs only its power.
class ChannelBank {
public:
    /// `edge` is as for a Burst, or 0 where spectra do not follow one another, as in a sweep.
    ChannelBank(const DetectSettings& settings, const Axis& axis, std::size_t edge);

    /// Tells it of a signal in the spectrum that is about to be added.
    /// One that is `gappy` was off for most of it.
    void note_signal(Bins core, bool gappy);
    /// Likewise, of a signal so wide that it has become the floor. For a much narrower channel it
    /// is noise, on which bursts are timed.
    void note_floor_signal(Bins bins);
    void add(std::span<const float> db, double length_s);
    /// The next spectrum does not follow the last.
    void interrupt();

    /// `all` are the settings' channels.
    void describe(std::span<ChannelStatus> all) const;
    /// The index of a channel whose bursts are too short to be timed, if there is one.
    std::optional<std::size_t> too_brief() const { return too_brief_; }

private:
    /// What every spectrum touches.
    struct Meter {
        BandPower::Span span;
        double power = 0, power_before = 0;
        double quiet = 0;  ///< Its usual power with no signal; 0 until there has been that.
        double energy = 0;
    };
    struct Channel {
        std::size_t index = 0;
        Bins bins;
        double last_energy = 0;
        bool busy = false, gappy = false, covered = false;
        std::optional<Burst> burst;
        bool close_after_last = false;  ///< At most one spectrum parts its burst from the last.
        std::int64_t gappy_lead = 0;    ///< Its burst's gappy spectra, less the others.
        int unseen = 0;                 ///< Spectra running in which its burst was not detected.
        std::uint64_t quiet_from = 1;   ///< The first spectrum that no burst has counted.
    };
    enum Figure : std::size_t { busy_time, air_time, bursts, brief_bursts, figures };

    void mark_busy(std::size_t number, bool gappy);
    bool follow_burst(std::size_t number, double length_s);
    void end_burst(std::size_t number, std::optional<double> after);
    bool is_too_brief(std::size_t number) const;

    const std::size_t edge_;
    BandPower power_;
    BinIndex index_;
    std::vector<Meter> meters_;
    std::vector<Channel> channels_;
    std::vector<std::size_t> active_;   ///< Those that are busy, or in a burst.
    std::vector<std::size_t> covered_;  ///< Those that are under a floor's signal.
    TimeWindow window_;                 ///< With each channel's figures in turn.
    std::uint64_t spectrum_ = 0;
    double energy_s_ = 0, last_energy_s_ = 0;
    std::optional<std::size_t> too_brief_;
};

}  // namespace spectrad::detection
