#include "tasks/report/follower.h"

namespace spectrad::occupancy {
namespace {

/// As `detect` has them: the mean frequency by power, and the width at 26 dB under the peak.
analyze::Signal shape_of(const Strip::Run& run, const Strip& strip) {
    analyze::Signal signal{};
    signal.peak_db = strip.peaks[run.strongest];
    double power = 0, moment = 0;
    auto wide = no_extent;
    for (auto bin = run.bins.first; bin < run.bins.end; ++bin) {
        const double under_db = signal.peak_db - strip.peaks[bin];
        if (under_db > 26) continue;
        const double share = std::pow(10, -under_db / 10);
        power += share;
        moment += share * strip.hz[bin];
        widen(wide, strip.hz[bin]);
    }
    signal.center_hz = moment / power;
    signal.bandwidth_hz = wide.size() + run.step_hz;
    return signal;
}

bool has_most_power_in(FrequencyRange range, Bins bins, const Strip& strip) {
    double excess = 0;
    for (auto bin = bins.first; bin < bins.end; ++bin) {
        const bool is_in = strip.hz[bin] > range.start_hz && strip.hz[bin] < range.stop_hz;
        excess += (is_in ? 1 : -1) * std::pow(10., strip.peaks[bin] / 10.);
    }
    return excess > 0;
}

}  // namespace

std::span<Follower::Piece> Follower::pieces_in(FrequencyRange reach) {
    const auto first = std::ranges::partition_point(
        pieces_, [&](const Piece& piece) { return piece.reach.stop_hz <= reach.start_hz; });
    auto end = first;
    while (end != pieces_.end() && end->reach.start_hz < reach.stop_hz) ++end;
    return {first, end};
}

bool Follower::is_hidden(const Open& open, const Strip& strip) {
    return open.is_steady() && std::ranges::any_of(pieces_in(open.reach), [&](const Piece& piece) {
               // A run that bridges two signals must not make one of them.
               if (piece.steady_signals > 1) return piece.shape.bandwidth_hz > 2 * open.width_hz();
               // The splatter of its own keying is no other signal.
               return piece.shape.bandwidth_hz > much_wider * open.width_hz() &&
                      !has_most_power_in(open.reach, piece.bins, strip);
           });
}

/// Of signals that merge, the oldest goes on.
void Follower::join(Open& open, Open& other) {
    if (other.signal.time_ns < open.signal.time_ns) std::swap(open, other);
    open.reach = {std::min(open.reach.start_hz, other.reach.start_hz),
                  std::max(open.reach.stop_hz, other.reach.stop_hz)};
    for (auto& piece : pieces_in(open.reach))
        if (piece.owner == &other) piece.owner = &open;
}

/// A signal that splits stays one, unless little is left of it. Narrower ones have chosen before.
void Follower::claim_pieces(Open& open) {
    const auto pieces = pieces_in(open.reach);
    const auto is_free = [&](const Piece& piece) {
        return !piece.owner || (piece.owner->hidden_s == 0 &&
                                (!piece.owner->is_steady() ||
                                 piece.owner->width_hz() * much_wider > open.width_hz()));
    };
    double left_hz = 0;
    for (const auto& piece : pieces) left_hz += is_free(piece) ? piece.reach.span_hz() : 0;
    const bool has_shrunk = left_hz * much_wider < open.reach.span_hz();
    const auto is_its_core = [&](const Piece& piece) {
        return piece.reach.start_hz < open.signal.center_hz &&
               piece.reach.stop_hz > open.signal.center_hz &&
               (piece.reach.span_hz() * much_wider >= open.signal.bandwidth_hz ||
                piece.shape.peak_db > open.signal.peak_db);
    };
    for (auto& piece : pieces) {
        if (piece.owner == &open || !is_free(piece) || (has_shrunk && !is_its_core(piece)))
            continue;
        if (piece.owner) join(open, *piece.owner);
        piece.owner = &open;
    }
}

void Follower::add(const Scan& scan, const Strip& strip) {
    if (std::abs(scan.time_s - end_s_) > slack_s_) finish();
    pieces_.clear();
    for (const auto& run : strip.runs)
        pieces_.push_back({{strip.hz[run.bins.first] - run.step_hz * 0.6,
                            strip.hz[run.bins.end - 1] + run.step_hz * 0.6},
                           run.bins,
                           shape_of(run, strip)});
    for (const auto& open : open_)
        for (auto& piece : pieces_in(open.reach)) piece.steady_signals += open.is_steady();

    next_.clear();
    std::ranges::sort(open_, {}, &Open::width_hz);
    for (auto& open : open_) {
        if (!is_hidden(open, strip)) {
            claim_pieces(open);
            continue;
        }
        next_.push_back(std::exchange(open, {}));
        next_.back().hidden_s += scan.observed_s;
    }
    go_on(scan);
    for (const auto& ended : open_)
        if (ended.seen > 0) emitters_.add(ended.signal);
    open_.swap(next_);
    end_s_ = scan.end_s();
    slack_s_ = scan.slack_s;
}

/// Moves the pieces' owners to `next_`, and starts a signal for each piece that has none.
void Follower::go_on(const Scan& scan) {
    for (const auto& [reach, bins, shape, steady_signals, owner] : pieces_) {
        const auto place = owner && owner->moved_to ? *owner->moved_to : next_.size();
        if (place == next_.size()) {
            Open open{.signal = {.time_ns = std::llround(scan.time_s * 1e9), .peak_db = -HUGE_VAL}};
            if (owner) open = std::exchange(*owner, {.moved_to = place});
            open.reach = reach;
            open.signal.duration_s += std::exchange(open.hidden_s, 0) + scan.observed_s;
            ++open.seen;
            next_.push_back(open);
        }
        next_[place].reach.stop_hz = reach.stop_hz;
        auto& signal = next_[place].signal;
        // A weak, wide burst adds a little to a narrow signal's peak, and is not its shape.
        const bool is_swollen = shape.bandwidth_hz > much_wider * signal.bandwidth_hz;
        if (shape.peak_db > signal.peak_db + (is_swollen ? 3 : 0)) {
            signal.center_hz = shape.center_hz;
            signal.bandwidth_hz = shape.bandwidth_hz;
        }
        signal.peak_db = std::max(signal.peak_db, shape.peak_db);
    }
}

const analyze::Emitters& Follower::finish() {
    for (const auto& open : open_) emitters_.add(open.signal);
    open_.clear();
    return emitters_;
}

}  // namespace spectrad::occupancy
