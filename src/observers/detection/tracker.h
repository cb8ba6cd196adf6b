#pragma once

#include <functional>
#include <optional>

#include "core/spectra.h"
#include "observers/detection/bin_index.h"
#include "observers/detection/blobs.h"
#include "observers/detection/ledger.h"
#include "observers/detection/settings.h"
#include "observers/detection/tally.h"

namespace spectrad::detection {

/// From a signal's start to the end of the spectrum that brings its first event.
double longest_report_delay_s(const DetectSettings& settings, double interval_s);

/// Joins the blobs of successive spectra into signals.
///
/// One spectrum cannot tell a sideband, or the second tone of FSK, from a neighbour that a burst's
/// splatter has reached. So each has a track, and is judged by its whole life: a track that was
/// nearly always joined to another is reported as part of that one.
class Tracker {
public:
    /// `settings` and `ledger` must outlive it.
    Tracker(const DetectSettings& settings, const Axis& axis, bool swept, int gap, Ledger& ledger);

    void begin(const Moment& moment, const Peaks& peaks);
    /// True if the blob is a signal's. `beside_stronger` if it is not the first of its group.
    bool take(const Blob& blob, const Excerpt& db, bool beside_stronger);
    /// Whether that blob was off for most of the spectrum.
    bool took_gappy() const {
        return !claimants_.empty() && tracks_[claimants_[0]].now.tally.gappy();
    }
    void finish();

    /// The floor has risen over those bins, and hides the signals that fill them. They stay open
    /// for as long as it keeps `least_contrast_db`, and what is on top of them is another signal.
    void submerge(Bins risen, float least_contrast_db);
    /// Call before finish(). Calls `still_on(bins)` for each of those that is.
    void follow_submerged(const NoiseFloor& floor, const std::function<void(Bins)>& still_on);
    void close_all();
    std::size_t open_signals() const;

private:
    struct Track {
        std::uint64_t serial = 0;
        std::uint64_t id = 0;  ///< 0 until it is announced.
        /// The spectra in which it began, last had a blob, and was last surely on.
        std::uint64_t born = 0, glimpsed = 0, seen = 0;
        Moment first;
        double end_s = 0;
        Bins home;  ///< Where it is looked for.
        Bins last_bins;
        float last_peak_db = 0, glimpsed_db = 0;
        int doubts = 0;  ///< Glimpses running that proved nothing.
        Tally life;
        std::uint64_t spectra = 0, gappy_spectra = 0;
        std::uint64_t host = 0;  ///< The serial of the last track that it was joined to.
        double free_energy = 0, free_s = 0;
        int shared_spectra = 0;  ///< Running, in which an older track had the same blob.
        bool over = false;
        struct Submerged {
            Bins risen;
            float least_contrast_db;
        };
        std::optional<Submerged> submerged;

        struct {
            Tally tally;
            Bins zone;
            bool shares = false, outshone = false, at_home = false;
            std::uint64_t shares_with = 0;  ///< The oldest that does, unless that is itself.
        } now;

        bool independent() const;
    };

    void find_claimants(const Blob& blob);
    bool is_newcomer(const Blob& blob) const;
    bool open(const Blob& blob, bool counts_if_dropped);
    void count_dropped(int bin);
    void give(std::size_t index, const Blob& blob, const Excerpt& db);
    void share(const Blob& blob, const Excerpt& db);
    std::uint64_t host_now(const Track& track);
    void update(Track& track);
    void move_home(Track& track) const;
    int doubts_running(const Track& track) const {
        return track.glimpsed + 1 == spectrum_ ? track.doubts : 0;
    }
    bool is_doubtful(const Track& track, bool hosted, float change_db) const;
    bool has_ended(const Track& track) const;
    Track* owner_of(const Track& track);
    void find_parts();
    void retire();
    void announce_if_due(Track& track);
    void report(Track& track, bool ended);

    const DetectSettings& settings_;
    const double start_hz_, step_hz_;
    const std::string_view unit_;
    const int bins_, gap_;
    const bool swept_;
    Ledger& ledger_;
    std::vector<Track> tracks_;  ///< Oldest first.
    std::vector<std::size_t> claimants_, hosts_;
    BinIndex homes_{bins_};  ///< Of `tracks_`, from begin() to finish().
    BinIndex zones_{bins_};  ///< Of `hosts_`, in finish().
    /// Each open track that is part of another, after that owner. Sorted.
    std::vector<std::pair<const Track*, const Track*>> parts_;
    /// For every few bins, the last spectrum in which a signal there found no room.
    std::vector<std::uint32_t> dropped_in_;
    Moment moment_;
    Peaks peaks_;
    std::uint64_t spectrum_ = 0, last_serial_ = 0;
};

}  // namespace spectrad::detection
