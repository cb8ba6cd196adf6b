#include "observers/detection/tracker.h"

#include <cmath>
#include <utility>

#include "core/maxima.h"
#include "observers/loops.h"

namespace spectrad::detection {
namespace {

constexpr double announce_after_s = 1;
constexpr double rounding_s = 1e-7;
/// A pause that ends a signal, unless the settings name another: the shorter of these two.
constexpr std::uint64_t ending_spectra = 3;
constexpr double ending_s = 1;
/// Tracks that begin this close together may be parts of one transmission.
constexpr std::uint64_t together_spectra = 2;
/// A blob this far under one that it is joined to is its sideband, whenever it began.
constexpr float sideband_db = 20;
/// A change of level that marks a burst's edge, where the spectrum is smeared.
constexpr float edge_db = 6;
/// A first or last spectrum this much weaker than the next has had only a sliver of the signal.
constexpr float sliver_db = 12;
constexpr int merging_spectra = 3;
constexpr double shrinking_s = 0.25;

Bins around_peak(const Blob& blob) { return Bins{blob.peak_bin, blob.peak_bin + 1}.widened(2); }

}  // namespace

double longest_report_delay_s(const DetectSettings& settings, double interval_s) {
    const double pause_s =
        settings.max_pause_s.value_or(std::min(ending_spectra * interval_s, ending_s));
    return std::max(announce_after_s, settings.min_duration_s) + pause_s + 2 * interval_s;
}

bool Tracker::Track::independent() const {
    return id != 0 || free_energy >= life.energy() / 4 || free_s > announce_after_s;
}

Tracker::Tracker(const DetectSettings& settings, const Axis& axis, bool swept, int gap,
                 Ledger& ledger)
    : settings_{settings},
      start_hz_{axis.start_hz},
      step_hz_{axis.step_hz},
      unit_{axis.unit},
      bins_{static_cast<int>(axis.bins)},
      gap_{gap},
      swept_{swept},
      ledger_{ledger} {}

void Tracker::begin(const Moment& moment, const Peaks& peaks) {
    for (auto& track : tracks_) {
        // How long a sweep took is known only when the next one starts.
        if (track.seen == spectrum_) track.end_s = moment.start_s;
        track.now = {};
    }
    moment_ = moment;
    peaks_ = peaks;
    ++spectrum_;
    hosts_.clear();
    homes_.clear();
    for (std::size_t index = 0; index < tracks_.size(); ++index)
        if (!tracks_[index].submerged) homes_.add(tracks_[index].home, index);
}

bool Tracker::take(const Blob& blob, const Excerpt& db, bool beside_stronger) {
    find_claimants(blob);
    if (blob.strong && is_newcomer(blob) && open(blob, claimants_.empty() && !beside_stronger))
        claimants_.push_back(tracks_.size() - 1);
    if (claimants_.empty()) return blob.strong;

    if (claimants_.size() > 1)
        share(blob, db);
    else
        give(claimants_[0], blob, db);
    for (const auto index : claimants_) {
        auto& zone = tracks_[index].now.zone;
        if (blob.zone.size() <= blob.core.size()) continue;
        if (zone.empty()) hosts_.push_back(index);
        zone = zone.joined(blob.zone);
    }
    return true;
}

/// The tracks that the blob covers; failing those, the oldest that it comes near.
void Tracker::find_claimants(const Blob& blob) {
    claimants_.clear();
    const auto near = blob.core.widened(gap_ + 1);
    std::optional<std::size_t> oldest_near;
    for (const auto index : homes_.near({near})) {
        const auto home = tracks_[index].home;
        if (!home.overlaps(near)) continue;
        if (blob.core.has(home.middle()) || home.has(blob.peak_bin)) claimants_.push_back(index);
        if (!oldest_near) oldest_near = index;
    }
    if (claimants_.empty() && oldest_near) claimants_.push_back(*oldest_near);
}

/// A blob that peaks away from the tracks it touches is a new signal that has reached them, unless
/// it is one of them that has moved.
bool Tracker::is_newcomer(const Blob& blob) const {
    return std::ranges::all_of(claimants_, [&](std::size_t index) {
        const auto& track = tracks_[index];
        if (track.home.widened(gap_ + 1).has(blob.peak_bin)) return false;
        const bool still_there =
            blob.core.has(track.home.begin + 1) && blob.core.has(track.home.end - 2);
        return still_there || blob.peak_db > track.last_peak_db + sideband_db;
    });
}

bool Tracker::open(const Blob& blob, bool counts_if_dropped) {
    if (ledger_.tracks >= settings_.max_open) {
        if (counts_if_dropped) count_dropped(std::clamp(blob.core.middle(), 0, bins_ - 1));
        return false;
    }
    ++ledger_.tracks;
    tracks_.push_back({.serial = ++last_serial_,
                       .born = spectrum_,
                       .first = moment_,
                       .home = claimants_.empty() ? blob.core : around_peak(blob),
                       .last_peak_db = blob.peak_db});
    homes_.add(tracks_.back().home, tracks_.size() - 1);
    return true;
}

/// Counts a signal once, and not in each of its spectra.
void Tracker::count_dropped(int bin) {
    constexpr int bins_per_place = 8;
    dropped_in_.resize(bins_ / bins_per_place + 3);
    const auto now = static_cast<std::uint32_t>(spectrum_);
    const auto around = std::span{dropped_in_}.subspan(bin / bins_per_place, 3);
    ledger_.dropped += std::ranges::none_of(around, [&](std::uint32_t then) {
        return then != 0 && then != now && now - then <= ending_spectra;
    });
    around[1] = now;
}

void Tracker::give(std::size_t index, const Blob& blob, const Excerpt& db) {
    auto& track = tracks_[index];
    const bool at_home = track.home.widened(gap_ + 1).has(blob.peak_bin);
    const bool is_first = track.now.tally.empty();
    const float change_db = blob.peak_db - track.last_peak_db;
    // A signal that moves keeps its level; a neighbour's first sliver has another.
    track.now.outshone = is_first && !at_home && (change_db < -edge_db / 2 || change_db > edge_db);
    track.now.at_home = track.now.at_home || at_home;
    // At once, or the smear of its first sliver would take in the neighbours' blobs too.
    const bool was_smeared = spectrum_ - track.born <= together_spectra && change_db > edge_db;
    if (at_home && was_smeared && blob.peak_db > track.now.tally.peak_db()) {
        track.home = track.last_bins = around_peak(blob);
        homes_.add(track.home, index);
        track.now.tally = {};
    }
    track.now.tally.add({db, blob.core, blob.peak_db, peaks_});
}

/// Each track measures its own bins only, so that none takes on another's level or frequency.
void Tracker::share(const Blob& blob, const Excerpt& db) {
    const auto oldest = tracks_[claimants_[0]].serial;
    for (const auto index : claimants_) {
        auto& track = tracks_[index];
        const auto own = track.home.within(blob.core);
        if (own.empty()) continue;
        track.now.tally.add({db, own, greatest_of(db.part(own)), peaks_});
        track.now.shares = true;
        track.now.outshone = !own.has(blob.peak_bin);
        if (track.serial != oldest) track.now.shares_with = oldest;
    }
}

void Tracker::finish() {
    zones_.clear();
    for (std::size_t host = 0; host < hosts_.size(); ++host)
        zones_.add(tracks_[hosts_[host]].now.zone, host);
    for (auto& track : tracks_) {
        if (!track.now.tally.empty()) update(track);
        const bool merges = track.shared_spectra >= merging_spectra && track.id == 0;
        if (merges) track.free_energy = track.free_s = 0;
        track.over = merges || has_ended(track);
    }
    retire();
    find_parts();
    for (auto& track : tracks_) announce_if_due(track);
}

/// The track that this one seems to be part of in this spectrum, or 0.
std::uint64_t Tracker::host_now(const Track& track) {
    if (track.now.shares_with != 0) return track.now.shares_with;
    const Track* host = nullptr;
    const auto& own = track.now.tally;
    const int bin = own.bins().middle();
    const Bins here{bin, bin + 1};
    // A zone may go round the band's end.
    for (const auto index : zones_.near({here, here.moved(bins_), here.moved(-bins_)})) {
        const auto& other = tracks_[hosts_[index]];
        const auto zone = other.now.zone;
        if (!zone.has(bin) && !zone.has(bin + bins_) && !zone.has(bin - bins_)) continue;
        const float over_db = other.now.tally.peak_db() - own.peak_db();
        const bool twin = other.serial < track.serial &&
                          track.born - other.born <= together_spectra && over_db > -sideband_db;
        if ((twin || over_db >= sideband_db) &&
            (!host || other.now.tally.peak_db() > host->now.tally.peak_db()))
            host = &other;
    }
    return host ? host->serial : 0;
}

void Tracker::update(Track& track) {
    const auto& now = track.now.tally;
    const auto host = host_now(track);
    const float change_db = now.peak_db() - track.last_peak_db;
    track.shared_spectra = track.now.shares_with != 0 ? track.shared_spectra + 1 : 0;
    // A neighbour's splatter where a far stronger signal has just ended.
    if ((host != 0 || track.now.outshone) && !swept_ && track.independent() &&
        now.peak_db() < track.last_peak_db - core_depth_db)
        return;
    const bool doubtful = is_doubtful(track, host != 0, change_db);
    track.doubts = doubtful ? doubts_running(track) + 1 : 0;
    track.glimpsed = spectrum_;
    track.glimpsed_db = now.peak_db();
    if (doubtful) return;

    // What came before was only a sliver of it, or a neighbour's splatter.
    const bool begins_now =
        track.seen == track.born
            ? change_db > sliver_db
            : !track.independent() && now.peak_db() > track.life.peak_db() + sideband_db;
    if (!swept_ && track.id == 0 && begins_now) track.first = moment_;
    if (host != 0) {
        track.host = host;
    } else {
        track.free_energy += now.energy();
        track.free_s += moment_.length_s;
    }
    track.life.add(now);
    ++track.spectra;
    track.gappy_spectra += now.gappy();
    track.seen = spectrum_;
    track.end_s = moment_.end_s();
    track.last_peak_db = now.peak_db();
    if (!track.now.shares && change_db >= -edge_db) move_home(track);
}

/// A home follows a move at once, but a sudden widening only if it lasts. It
/// shrinks the more slowly the older it is, so that a wide signal does not fall to pieces when it
/// is faint, or when spectra are shorter than its modulation.
void Tracker::move_home(Track& track) const {
    const auto bins = track.now.tally.bins();
    const auto age = spectrum_ - track.born;
    const auto before = std::exchange(track.last_bins, bins);
    const bool may_be_splatter =
        !swept_ && age > 0 && track.now.at_home && bins.size() > 2 * before.size();
    auto& home = track.home;
    if (const auto sure = may_be_splatter ? bins.within(before) : bins; !sure.empty())
        home = home.joined(sure);

    const auto longest_wait = static_cast<std::uint64_t>(shrinking_s / moment_.length_s);
    if (age % std::max<std::uint64_t>(1, std::min(age / 8, longest_wait)) != 0) return;
    home = {home.begin + std::max(bins.begin - home.begin + 3, 0) / 4,
            home.end - std::max(home.end - bins.end + 3, 0) / 4};
}

/// What may be only the signal's last sliver, or another's splatter where it was, prolongs it only
/// if the next spectrum has the like, or the next two have something.
bool Tracker::is_doubtful(const Track& track, bool hosted, float change_db) const {
    const bool alike = std::abs(track.now.tally.peak_db() - track.glimpsed_db) < edge_db;
    const bool confirms = doubts_running(track) >= (alike ? 1 : 2);
    if (swept_ || track.born == spectrum_ || confirms) return false;
    if (track.now.outshone || hosted) return track.independent();
    return change_db < (track.seen + 1 == spectrum_ ? -sliver_db : -edge_db);
}

bool Tracker::has_ended(const Track& track) const {
    if (track.glimpsed == spectrum_) return false;
    const double pause_s = moment_.end_s() - track.end_s;
    if (settings_.max_pause_s) return pause_s > *settings_.max_pause_s + rounding_s;
    return spectrum_ - track.seen >= ending_spectra || pause_s + rounding_s >= ending_s;
}

/// The independent track that this one is part of, if that is still open.
Tracker::Track* Tracker::owner_of(const Track& track) {
    constexpr int longest_chain = 8;  // Two tracks may each have been the other's host.
    auto serial = track.host;
    for (int link = 0; link < longest_chain; ++link) {
        const auto found = std::ranges::lower_bound(tracks_, serial, {}, &Track::serial);
        if (found == tracks_.end() || found->serial != serial) break;
        if (found->independent()) return &*found;
        serial = found->host;
    }
    return nullptr;
}

void Tracker::find_parts() {
    parts_.clear();
    for (const auto& part : tracks_)
        if (const auto* const owner = part.over || part.independent() ? nullptr : owner_of(part))
            parts_.emplace_back(owner, &part);
    std::ranges::sort(parts_);
}

/// Reports the tracks that are over, or adds them to their owners, and forgets them.
void Tracker::retire() {
    for (auto& track : tracks_) {
        auto* const owner = track.over && !track.independent() ? owner_of(track) : nullptr;
        if (!owner) continue;
        const double energy = owner->life.energy();
        owner->life.add(track.life);
        owner->free_energy += owner->life.energy() - energy;
        if (track.shared_spectra >= merging_spectra) owner->home = owner->home.joined(track.home);
    }
    find_parts();
    for (auto& track : tracks_) {
        if (!track.over) continue;
        announce_if_due(track);
        report(track, true);
    }
    ledger_.tracks -= std::erase_if(tracks_, [](const Track& track) { return track.over; });
}

void Tracker::announce_if_due(Track& track) {
    // Only the next sweep tells one burst from many.
    if (swept_ && track.spectra == 1 && track.gappy_spectra == 1 && !track.over) return;
    if (track.id == 0 && track.end_s - track.first.start_s > announce_after_s + rounding_s)
        report(track, false);
}

void Tracker::report(Track& track, bool ended) {
    const double duration_s = track.end_s - track.first.start_s;
    if (!track.independent()) return;
    if (track.id == 0 && duration_s + rounding_s < settings_.min_duration_s) return;
    auto whole = track.life;
    auto part =
        std::ranges::partition_point(parts_, [&](const auto& pair) { return pair.first < &track; });
    for (; part != parts_.end() && part->first == &track; ++part) whole.add(part->second->life);
    if (track.id == 0) track.id = ++ledger_.last_id;
    ledger_.ended += ended;
    ledger_.news.push_back({.id = track.id,
                            .ended = ended,
                            .time_ns = track.first.time_ns,
                            .duration_s = duration_s,
                            .center_hz = start_hz_ + step_hz_ * whole.centre_bin(),
                            .bandwidth_hz = step_hz_ * whole.width_bins(),
                            .peak_db = whole.top_db(),
                            .first_sample = track.first.first_sample,
                            .unit = unit_,
                            // One brief burst can lie in two spectra, but only in one sweep.
                            .intermittent = track.gappy_spectra >= (swept_ ? 2 : 3) &&
                                            2 * track.gappy_spectra > track.spectra});
}

void Tracker::submerge(Bins risen, float least_contrast_db) {
    for (auto& track : tracks_)
        if (!track.submerged && track.seen == spectrum_ &&
            8 * track.home.within(risen).size() > risen.size())
            track.submerged = {risen, least_contrast_db};
}

void Tracker::follow_submerged(const NoiseFloor& floor, const std::function<void(Bins)>& still_on) {
    for (auto& track : tracks_) {
        if (!track.submerged) continue;
        if (floor.contrast_db(track.submerged->risen) < track.submerged->least_contrast_db) {
            track.submerged.reset();
            continue;
        }
        track.seen = track.glimpsed = spectrum_;
        track.end_s = moment_.end_s();
        track.free_s += moment_.length_s;
        still_on(track.home);
    }
}

void Tracker::close_all() {
    for (auto& track : tracks_) track.over = true;
    retire();
}

std::size_t Tracker::open_signals() const {
    return static_cast<std::size_t>(std::ranges::count_if(tracks_, &Track::independent));
}

}  // namespace spectrad::detection
