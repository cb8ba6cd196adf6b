#pragma once

#include <map>
#include <utility>

#include "sinks/iq/clip_settings.h"
#include "sinks/iq/sample_history.h"

namespace spectrad::iq {

/// A signal, among the positions of its pipeline's samples.
struct PlacedSignal {
    SignalEvent event;
    std::uint64_t end = UINT64_MAX;  ///< That while it is open.
    std::string alarm;               ///< Its name, if it stands for one.
};

/// What one clip is to be made of. It has one tuning.
struct Cut {
    SampleStream stream;
    std::uint64_t from = 0, to = 0;
    double center_hz = 0;                      ///< Of the clip, if it is resampled.
    std::vector<SampleHistory::Piece> pieces;  ///< With what resampling needs around them.
    std::vector<PlacedSignal> signals;         ///< All of that time, at any frequency.
};

/// Decides which samples become clips, and when. One thread at a time.
///
/// A signal has one clip, so a carrier cannot fill the disk: a long one is cut off. A clip waits
/// until all the signals in it are known. Where clips have the whole band, those that would have
/// each other's signals are joined.
class ClipPlanner {
public:
    /// All three must outlive it.
    ClipPlanner(const ClipSettings& settings, const ClipSizes& sizes, const SampleHistory& history,
                bool lossless)
        : settings_{settings}, sizes_{sizes}, history_{history}, lossless_{lossless} {}

    void note(const Spectra& spectra);
    void note(const Event& event);
    /// While no samples are coming, there is nothing to wait for.
    void set_idle(bool idle) { idle_ = idle; }

    // As a Sink's.
    void spectra_confirmed() { confirmed_ = analysed_; }
    void spectra_suspect();
    bool wants_verdict() const;

    /// Gives up the clips that begin before that position.
    void forget_before(std::uint64_t position);
    /// How many were given up since the last call.
    std::uint64_t take_dropped() { return std::exchange(dropped_, 0); }

    /// Whether a clip is due, and some clip needs samples from before that position.
    bool is_pressed_by(std::uint64_t position);
    std::optional<Cut> take_due();
    /// The latest samples, back to the last retune at most. None if there are none.
    std::optional<Cut> latest(double seconds) const;

private:
    struct Entry : PlacedSignal {
        std::uint64_t to = 0;     ///< The end of its clip.
        std::uint64_t reach = 0;  ///< As in ClipSizes.
        std::uint64_t limit = 0;  ///< The end of the longest clip with that start.
        bool wants_clip = false;
    };
    /// Where its clip begins, and its id.
    using Key = std::pair<std::uint64_t, std::uint64_t>;
    using Entries = std::map<Key, Entry>;

    struct Due {
        std::vector<Entries::iterator> members;
        std::uint64_t to = 0;
    };

    void note_alarm(const AlarmEvent& alarm);
    void note_signal(const SignalEvent& signal, const std::string& alarm = {});
    bool is_suspect(const SignalEvent& signal) const;
    std::uint64_t horizon() const;
    Due joined_with(Entries::iterator first);
    std::optional<Due> find_due();
    Cut cut(const SampleHistory::Tuning& tuning, std::uint64_t from, std::uint64_t to) const;

    const ClipSettings& settings_;
    const ClipSizes& sizes_;
    const SampleHistory& history_;
    const bool lossless_;

    Entries entries_;
    std::map<std::uint64_t, Key> open_;  ///< By id.
    std::map<std::string, SignalEvent> raised_;
    std::uint64_t last_alarm_id_ = UINT64_MAX / 2;  ///< Far above any signal's.
    std::uint64_t analysed_ = 0, confirmed_ = 0, last_signal_ = 0;
    std::uint64_t suspect_from_ = 0, suspect_to_ = 0;
    double rate_hz_ = 0;
    bool idle_ = false;
    std::uint64_t dropped_ = 0;
};

}  // namespace spectrad::iq
