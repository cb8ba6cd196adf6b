#include "analysis/capture.h"

#include <cmath>
#include <cstdlib>

#include "analysis/plan.h"
#include "core/units.h"

namespace spectrad {
namespace {

using namespace std::chrono_literals;

/// A slot that is not full goes to the engine no more often than this.
constexpr auto shortest_batch = 5ms;
constexpr auto longest_read = 100ms;
/// How far behind the engine may hold a source that can wait. It is less than a stall.
constexpr std::int64_t most_patience_ns = 1'000'000'000;

std::string rate_text(double hz) {
    const double unit = std::pow(10, std::floor(std::log10(std::max(hz, 1.0))) - 3);
    return format_si(std::round(hz / unit) * unit, "S/s");
}

}  // namespace

Capture::Capture(Source& source, Reporter& reporter, const SystemClocks& clocks)
    : source_{source},
      reporter_{reporter},
      counters_{reporter.counters()},
      clocks_{clocks},
      live_{source.pace() == Pace::live},
      stream_{source.info()} {
    counters_.center_hz = stream_.center_hz;
    counters_.sample_rate_hz = stream_.sample_rate_hz;
}

void Capture::attach(const Job& job, SlotRing& ring) {
    ring_ = &ring;
    framer_.emplace(job, ring, counters_);
    if (live_) spill_.resize(job.slot_bytes());
    opened_ns_ = steady_now_ns();
}

void Capture::sweep(const Plan& plan) {
    constexpr std::size_t least_spill_bytes = 64 << 10;
    spill_.resize(std::max(spill_.size(), least_spill_bytes));
    framer_->begin_hop(hopper_.emplace(plan, reporter_.name(), source_.info().settle_s).frames());
}

void Capture::gain_changed(GainKey gain_db) {
    next_gain_db_ = gain_db;
    restart_sweep();
}

std::uint64_t Capture::count_retune() {
    reporter_.stream_is(source_.info().gain, ++next_tuning_, false);
    return next_tuning_;
}

void Capture::restart_sweep() {
    if (!hopper_) return;
    close_run();
    hopper_->restart();
}

bool Capture::detach() {
    if (!framer_) return false;
    close_run();
    framer_.reset();
    ring_ = nullptr;
    return true;
}

Capture::Step Capture::source_opened(std::int64_t took_ns) {
    opened_ns_ = steady_now_ns();
    pipe_opened_ns_ = now_ns_ = clocks_.steady_ns();
    rate_.restart(source_.info(), now_ns_);
    const auto step = adopt_stream();
    rate_.opened_in(took_ns);
    return step;
}

Capture::Step Capture::adopt_stream() {
    const auto& next = source_.info();
    const std::uint64_t position = counters_.position;
    const bool outdated = !same_plan(stream_, next, hopper_.has_value());
    const bool new_rate = next.sample_rate_hz != stream_.sample_rate_hz;
    // A sender's tag or a recording's next capture is a retune too, but a sweep's hop is not.
    if (!source_.tunable() && position > 0 && (new_rate || next.center_hz != stream_.center_hz))
        ++next_tuning_;
    stream_ = next;
    gain_db_ = next_gain_db_;
    tuning_ = next_tuning_;
    counters_.center_hz = stream_.center_hz;
    counters_.sample_rate_hz = stream_.sample_rate_hz;
    reporter_.stream_is(stream_.gain, tuning_, stream_.live_pipe);
    if (new_rate) rate_.restart(stream_, now_ns_);

    // A retune leaves the clock alone, which needs longer than a hop to see that it is behind.
    if (!live_ && stream_.start_time_ns)
        clock_.anchor(position, *stream_.start_time_ns, stream_.sample_rate_hz);
    else if (clock_.anchored() && new_rate)
        clock_.anchor(position, clock_.time_ns(position), stream_.sample_rate_hz);
    else if (!clock_.anchored() && !live_ && !stream_.live_pipe)
        clock_.anchor(position, utc_now_ns(), stream_.sample_rate_hz);
    return outdated ? Step::plan_outdated : Step::going;
}

Capture::Step Capture::step() {
    if (hopper_)
        if (const auto instead = prepare_hop()) return *instead;
    if (stream_.can_wait && awaits_engine()) return Step::going;
    const bool has_room = make_room();
    if (!has_room && (!live_ || ring_->closed())) return Step::ended;
    const auto timeout = has_room && framer_->completes_spectrum() ? shortest_batch : longest_read;
    const auto began_ns = stream_.live_pipe ? clocks_.steady_ns() : 0;
    const auto result =
        has_room ? framer_->read_from(source_, timeout) : source_.read(spill_, timeout);
    now_ns_ = clocks_.steady_ns();
    if (stream_.live_pipe) pipe_.note_read(began_ns, now_ns_);
    const auto next = handle(result, !has_room);
    if (stream_.live_pipe && next == Step::going) watch_pipe();
    if (time_unsure_until_ns_) {
        const bool due = now_ns_ >= *time_unsure_until_ns_;
        if (due) clock_.judge_leap();
        if (due || ring_->backlog() + 2 >= ring_->size()) trust_time();
    }
    return next;
}

/// None if it is time to read samples for the hop.
std::optional<Capture::Step> Capture::prepare_hop() {
    if (last_sweep_ && hopper_->between_sweeps()) return Step::ended;
    if (hopper_->needs_tuning())
        if (auto problem = hopper_->tune(source_))
            return lose_source(Step::source_lost, std::move(*problem));
    if (const auto pause = hopper_->pause(counters_.position)) return await_sweep(pause);
    return std::nullopt;
}

Capture::Step Capture::await_sweep(std::uint64_t samples) {
    const auto bytes = static_cast<std::size_t>(
        std::min<std::uint64_t>(samples * bytes_per_sample(stream_.format), spill_.size()));
    auto result = source_.read(std::span{spill_}.first(bytes), longest_read);
    now_ns_ = clocks_.steady_ns();
    if (result.status == ReadStatus::ok) result.status = ReadStatus::settling;
    return handle(result, true);
}

void Capture::take_for_hop(std::uint64_t samples) {
    hopper_->capturing(counters_.position);
    framer_->accept(samples);
    if (!framer_->completes_spectrum()) return;
    close_run();
    hopper_->advance(counters_.position);
    framer_->begin_hop(hopper_->frames());
}

/// A burst that outruns the ring can wait its turn, since each slot that the engine frees wins back
/// more time than it took. An engine that is too slow uses the patience up, and gets no more until
/// it has emptied the ring: so its loss is counted, and does not pile up as delay.
bool Capture::awaits_engine() {
    const auto backlog = ring_->backlog();
    if (backlog <= 1) patience_ns_ = most_patience_ns;
    const std::size_t needed = framer_->full() ? 2 : 1;
    if (backlog + needed <= ring_->size() || patience_ns_ <= 0 || left_to_drop_ > 0) return false;
    trust_time();
    const auto began_ns = steady_now_ns();
    const bool freed = ring_->await_free(needed, longest_read);
    patience_ns_ -= steady_now_ns() - began_ns;
    return !freed;
}

/// A live source cannot wait for a slot. Its last one is kept, full, until another is free or
/// samples have been dropped, since only then is it known whether the frames run on.
bool Capture::make_room() {
    if (left_to_drop_ > 0) return false;
    if (framer_->full()) {
        if (live_ && ring_->backlog() + 1 == ring_->size()) return false;
        framer_->submit(stamp());
        submitted_ns_ = now_ns_;
    }
    return framer_->hold_slot(!live_);
}

Capture::Step Capture::handle(const ReadResult& result, bool spilled) {
    if (result.status == ReadStatus::ok) {
        take(result.samples, spilled);
        return Step::going;
    }
    if (result.status == ReadStatus::timeout) {
        if (!hopper_) submit_if_due(true);
        const auto heard_ns = std::max<std::int64_t>(counters_.last_heard_ns, opened_ns_);
        if (steady_now_ns() - heard_ns <= stall_ns) return Step::going;
        auto problem = fmt::format("{} gave no samples for 2 s", source_.name());
        if (live_) return lose_source(Step::source_silent, std::move(problem));
        reporter_.source_waiting(problem);  // A silent pipe stays open.
        return Step::going;
    }

    break_run();
    switch (result.status) {
        case ReadStatus::gap:
            gap_unmeasured_ = live_ && result.samples == 0;
            if (!gap_unmeasured_) framer_->lose(std::max<std::uint64_t>(result.samples, 1));
            if (live_ && !after_outage_) rate_.lost(result.samples);
            return Step::going;
        case ReadStatus::resumed: gap_unmeasured_ = false; return Step::going;
        case ReadStatus::settling:
            if (live_) note_arrival(result.samples, true);
            reporter_.source_running();
            framer_->discard(result.samples);
            return Step::going;
        case ReadStatus::changed: rate_.retuned(now_ns_); return adopt_stream();
        case ReadStatus::disconnected: return lose_source(Step::source_lost, source_.problem());
        case ReadStatus::end_of_stream: return Step::ended;
        default: throw std::runtime_error{source_.problem()};
    }
}

Capture::Step Capture::lose_source(Step how, std::string problem) {
    close_run();
    restart_sweep();
    problem_ = std::move(problem);
    gap_unmeasured_ = after_outage_ = clock_.anchored();
    return how;
}

void Capture::take(std::uint64_t samples, bool spilled) {
    if (spilled) break_run();
    if (live_) note_arrival(samples, false);
    if (stream_.live_pipe) note_piped(samples);
    if (!stream_.samples) warn_of_clipping();  // It is too late to lower a recording's gain.
    reporter_.source_running();
    if (!spilled) {
        if (patience_ns_ > 0)
            patience_ns_ = std::min(patience_ns_ + duration_ns(samples, stream_.sample_rate_hz),
                                    most_patience_ns);
        if (hopper_) return take_for_hop(samples);
        framer_->accept(samples);
        return submit_if_due(false);
    }
    // A whole slot goes at a time, which leaves few long gaps rather than many short ones.
    if (left_to_drop_ == 0) left_to_drop_ = spill_.size() / bytes_per_sample(stream_.format);
    left_to_drop_ -= std::min(left_to_drop_, samples);
    framer_->lose(samples);
    if (overrun_warning_.allow())
        log::warning(
            "{}: the engine cannot keep up, so samples are being dropped and counted; "
            "lower the sample rate or the overlap",
            reporter_.name());
}

/// For samples of a live source that have been read but not yet counted.
void Capture::note_arrival(std::uint64_t samples, bool settling) {
    if (!clock_.anchored() || gap_unmeasured_) doubt_time();
    if (!clock_.anchored())
        clock_.anchor(counters_.position + samples, now_ns_, stream_.sample_rate_hz);
    if (std::exchange(gap_unmeasured_, false)) {
        const auto lost = clock_.samples_behind(counters_.position + samples, now_ns_);
        framer_->lose(std::max<std::uint64_t>(lost, 1));
        if (!after_outage_) rate_.guessed(lost, now_ns_);
    }
    // A sender that paused tells of less loss than the time that has passed.
    if (std::exchange(after_outage_, false))
        clock_.anchor(counters_.position + samples, now_ns_, stream_.sample_rate_hz);
    if (clock_.follow(counters_.position + samples, now_ns_)) doubt_time();
    watch_system_clock();
    rate_.note(samples, now_ns_, settling);
    heed_rate();
}

void Capture::heed_rate() {
    // Where these went missing is not known, so no frame is given up for them. The clock has
    // allowed for them already, and a slot that is held back must keep its place on it.
    if (const auto lost = time_unsure_until_ns_ ? 0 : rate_.take_shortfall()) {
        framer_->lose(lost);
        clock_.renumber(lost);
    }
    clock_.keep_pace(counters_.position, rate_.pace_hz());

    using Verdict = RateMeter::Verdict;
    if (std::exchange(verdict_, rate_.verdict()) == rate_.verdict()) return;
    if (verdict_ == Verdict::right || verdict_ == Verdict::in_doubt)
        return reporter_.rate_is(std::nullopt);
    const bool wrong = verdict_ == Verdict::wrong;
    auto problem = fmt::format(
        "{} delivers about {}, not the {} {}: {}", source_.name(), rate_text(rate_.measured_hz()),
        format_si(stream_.sample_rate_hz, "S/s"), source_.tunable() ? "asked for" : "expected",
        wrong ? "the frequency axis would be wrong, so spectra are withheld"
              : "the rest is counted as lost");
    if ((wrong ? wrong_rate_warning_ : shortfall_warning_).allow())
        log::warning("{}: {}; {}", reporter_.name(), problem,
                     !source_.tunable() ? "do 'sample_rate' and 'format' match the sender?"
                     : wrong            ? "set a 'sample_rate' that the radio has"
                                        : "can the link carry that 'sample_rate'?");
    reporter_.rate_is(std::move(problem));
}

/// For samples of a live pipe that have been read but not yet counted.
void Capture::note_piped(std::uint64_t samples) {
    const double rate_hz = stream_.sample_rate_hz;
    const std::uint64_t position = counters_.position;
    if (!clock_.anchored()) {
        clock_.anchor(position, std::max(pipe_opened_ns_, now_ns_ - duration_ns(samples, rate_hz)),
                      rate_hz);
        pipe_.note_gap(0);
    } else if (std::exchange(gap_unmeasured_, false)) {
        const auto lost = clock_.samples_behind(position + samples, now_ns_);
        framer_->lose(std::max<std::uint64_t>(lost, 1));
        pipe_.note_gap(duration_ns(lost, rate_hz));
    } else if (const auto back_ns = pipe_.correction_ns(clock_.time_ns(position) - now_ns_)) {
        clock_.anchor(position, clock_.time_ns(position) - back_ns, rate_hz);
    }
    watch_system_clock();
}

void Capture::watch_pipe() {
    if (!clock_.anchored() || gap_unmeasured_) return;
    if (!pipe_.has_fallen_behind(now_ns_ - clock_.time_ns(counters_.position))) return;
    close_run();
    gap_unmeasured_ = true;
}

void Capture::doubt_time() {
    constexpr std::chrono::nanoseconds long_enough = 150ms;  // For three of an RTL radio's bursts.
    time_unsure_until_ns_ = now_ns_ + long_enough.count();
    ring_->hold_back();
}

void Capture::trust_time() {
    if (std::exchange(time_unsure_until_ns_, std::nullopt)) ring_->release(clock_, rate_trusted());
}

void Capture::watch_system_clock() {
    constexpr std::int64_t least_step_ns = 2'000'000;
    auto offset_ns = clocks_.utc_offset_ns();
    while (!offset_ns && !utc_offset_ns_) offset_ns = clocks_.utc_offset_ns();
    if (!utc_offset_ns_) utc_offset_ns_ = offset_ns;
    if (!offset_ns || std::abs(*offset_ns - *utc_offset_ns_) < least_step_ns) return;
    reporter_.clock_stepped(*offset_ns - *utc_offset_ns_, now_ns_ + *offset_ns);
    utc_offset_ns_ = offset_ns;
}

void Capture::warn_of_clipping() {
    constexpr std::uint64_t enough = 10'000;
    const std::uint64_t checked = counters_.clip_checked - clip_checked_;
    if (checked < enough) return;
    const std::uint64_t clipped = counters_.clipped - clipped_;
    clip_checked_ += checked;
    clipped_ += clipped;
    const double percent = 100.0 * static_cast<double>(clipped) / static_cast<double>(checked);
    if (percent >= 0.1 && clipping_warning_.allow())
        log::warning(
            "{}: {:.1f}% of samples are clipped, which puts false signals in the "
            "spectrum; lower the gain{}",
            reporter_.name(), percent,
            stream_.gain_key_is_reduction ? " by raising 'gain', which on this radio is a reduction"
                                          : "");
}

/// A full slot is left to make_room(). While the engine is behind, slots are filled to the end,
/// so that the ring holds as much time as it can.
void Capture::submit_if_due(bool idle) {
    if (framer_->full() || framer_->frames() == 0 || !(idle || framer_->completes_spectrum()))
        return;
    if (std::chrono::nanoseconds{now_ns_ - submitted_ns_} < shortest_batch) return;
    if (ring_->backlog() + 1 >= std::min<std::size_t>(ring_->size(), 3)) return;
    framer_->submit(stamp());
    submitted_ns_ = now_ns_;
}

void Capture::close_run() {
    trust_time();
    if (clock_.anchored()) framer_->close_run(stamp());
}

/// A hop outlasts a gap. Were it given up, a radio that overflows now and then would never finish
/// a long sweep.
void Capture::break_run() {
    if (!hopper_) return close_run();
    trust_time();
    if (clock_.anchored()) framer_->break_run(stamp());
}

bool Capture::rate_trusted() const {
    return verdict_ == RateMeter::Verdict::right || verdict_ == RateMeter::Verdict::falls_short;
}

SlotStamp Capture::stamp() const {
    return {clock_.time_ns(framer_->first_sample()),
            utc_offset_ns_.value_or(0),
            stream_.center_hz,
            hopper_ ? hopper_->hop() : 0,
            gain_db_,
            stream_.gain,
            tuning_,
            rate_trusted()};
}

}  // namespace spectrad
