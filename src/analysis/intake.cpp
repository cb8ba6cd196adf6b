#include "analysis/intake.h"

#include <algorithm>

#include "analysis/dc_remover.h"

namespace spectrad {
namespace {

using namespace std::chrono_literals;

/// A slot that is not full goes to the engine no more often than this.
constexpr auto shortest_batch = 5ms;
constexpr auto longest_read = 100ms;
/// How far behind the engine may hold a source that can wait. It is less than a stall.
constexpr std::int64_t most_patience_ns = 1'000'000'000;

}  // namespace

Intake::Intake(std::string pipeline, Feed& feed, Receiver& receiver, Counters& counters,
               std::uint64_t earlier_tunings)
    : pipeline_{std::move(pipeline)},
      feed_{feed},
      receiver_{receiver},
      counters_{counters},
      live_{receiver.pace() == Pace::live},
      earlier_tunings_{earlier_tunings} {}

void Intake::attach(const Plan& plan, const Job& job, SlotRing& ring) {
    constexpr std::size_t least_sweep_spill_bytes = 64 << 10;
    stream_ = feed_.info();
    ring_ = &ring;
    framer_.emplace(job, ring, counters_);
    frames_awaited_ = frames_at_start_ = job.with_offsets ? DcRemover::frames_to_measure(job) : 0;
    if (live_) spill_.resize(job.slot_bytes());
    if (!plan.sweep) return;
    spill_.resize(std::max(spill_.size(), least_sweep_spill_bytes));
    framer_->begin_hop(hopper_.emplace(plan, pipeline_, stream_.settle_s).frames());
}

bool Intake::detach() {
    if (!framer_) return false;
    close_run();
    framer_.reset();
    ring_ = nullptr;
    return true;
}

void Intake::start_afresh() {
    if (!live_ || !just_opened_) return;
    feed_.start_afresh();
    source_open_ = false;
}

Intake::Step Intake::step() {
    if (hopper_ && source_open_)
        if (const auto instead = prepare_hop()) return *instead;
    if (stream_.can_wait && awaits_engine()) return Step::going;
    const bool has_room = make_room();
    if (!has_room && (!live_ || ring_->closed())) return Step::ended;

    const auto timeout = has_room && framer_->completes_spectrum() ? shortest_batch : longest_read;
    return handle(feed_.read(has_room ? framer_->room() : spill_, timeout), !has_room);
}

/// None if it is time to read samples for the hop.
std::optional<Intake::Step> Intake::prepare_hop() {
    if (last_sweep_ && hopper_->between_sweeps()) return Step::ended;
    if (auto problem = hopper_->needs_tuning() ? hopper_->tune(receiver_) : std::nullopt) {
        restart_sweep();
        source_open_ = false;
        receiver_.give_up(std::move(*problem));
        return Step::going;
    }
    if (const auto pause = hopper_->pause(counters_.position)) return await_sweep(pause);
    return std::nullopt;
}

Intake::Step Intake::await_sweep(std::uint64_t samples) {
    const auto bytes = static_cast<std::size_t>(
        std::min<std::uint64_t>(samples * bytes_per_sample(stream_.format), spill_.size()));
    auto arrival = feed_.read(std::span{spill_}.first(bytes), longest_read);
    if (arrival.kind == Arrival::Kind::samples) arrival.kind = Arrival::Kind::settling;
    return handle(arrival, true);
}

void Intake::take_for_hop(std::uint64_t samples) {
    hopper_->capturing(counters_.position);
    framer_->accept(samples);
    if (!framer_->completes_spectrum()) return;
    close_run();
    ++streams_;
    hopper_->advance(counters_.position);
    framer_->begin_hop(hopper_->frames());
}

void Intake::restart_sweep() {
    close_run();
    if (hopper_) hopper_->restart();
}

/// A burst that outruns the ring can wait its turn, since each slot that the engine frees wins back
/// more time than it took. An engine that is too slow uses the patience up, and gets no more until
/// it has emptied the ring: so its loss is counted, and does not pile up as delay.
bool Intake::awaits_engine() {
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
bool Intake::make_room() {
    if (left_to_drop_ > 0) return false;
    if (framer_->full()) {
        if (live_ && ring_->backlog() + 1 == ring_->size()) return false;
        submit();
    }
    return framer_->hold_slot(!live_);
}

Intake::Step Intake::handle(const Arrival& arrival, bool spilled) {
    using Kind = Arrival::Kind;
    const auto kind = arrival.kind;
    // What is in the slot goes out by the timing that it came with. A sweep has only one gain.
    if (kind != Kind::nothing && (kind != Kind::samples || spilled)) break_run();
    if (kind == Kind::interrupted || arrival.timing.tuning != timing_.tuning) restart_sweep();
    keep_time(arrival);

    just_opened_ = kind == Kind::opened;
    source_open_ = just_opened_ || (source_open_ && kind != Kind::interrupted);
    if (kind == Kind::samples) spilled ? drop(arrival.samples) : take(arrival.samples);
    if (kind == Kind::settling) framer_->discard(arrival.samples);
    if (kind == Kind::nothing && !hopper_) submit_if_due(true);
    if (holding_back_ && (timing_.doubt == 0 || ring_->backlog() + 2 >= ring_->size()))
        trust_time();

    if (kind == Kind::ended) return Step::ended;
    if (kind != Kind::opened && kind != Kind::changed) return Step::going;
    const bool outdated = !same_plan(stream_, feed_.info(), hopper_.has_value());
    stream_ = feed_.info();
    ++streams_;
    frames_awaited_ = frames_at_start_;
    return outdated ? Step::plan_outdated : Step::going;
}

void Intake::keep_time(const Arrival& arrival) {
    if (arrival.timing.doubt != 0 && arrival.timing.doubt != timing_.doubt) {
        ring_->hold_back();
        holding_back_ = true;
    }
    timing_ = arrival.timing;
    now_ns_ = arrival.now_ns;
    if (arrival.lost > 0) framer_->lose(arrival.lost);
    counters_.slot_bytes_read += arrival.bytes_read_back;
}

void Intake::take(std::uint64_t samples) {
    if (patience_ns_ > 0)
        patience_ns_ =
            std::min(patience_ns_ + duration_ns(samples, stream_.sample_rate_hz), most_patience_ns);
    if (hopper_) return take_for_hop(samples);
    sampled_ns_ = now_ns_;
    framer_->accept(samples);
    submit_if_due(false);
}

void Intake::drop(std::uint64_t samples) {
    // A whole slot goes at a time, which leaves few long gaps rather than many short ones.
    if (left_to_drop_ == 0) left_to_drop_ = spill_.size() / bytes_per_sample(stream_.format);
    left_to_drop_ -= std::min(left_to_drop_, samples);
    framer_->lose(samples);
    if (overrun_warning_.allow())
        log::warning(
            "{}: the engine cannot keep up, so samples are being dropped and counted; "
            "lower the sample rate or the overlap",
            pipeline_);
}

/// A full slot is left to make_room(). While the engine is behind, slots are filled to the end,
/// so that the ring holds as much time as it can.
void Intake::submit_if_due(bool idle) {
    if (framer_->full() || framer_->frames() == 0 || !(idle || framer_->completes_spectrum()))
        return;
    if (std::chrono::nanoseconds{now_ns_ - submitted_ns_} < shortest_batch) return;
    if (ring_->backlog() + 1 >= std::min<std::size_t>(ring_->size(), 3)) return;
    // The DC offset is measured on a stream's first frames. But a source that has paused could be
    // closed as stalled, and they would never be counted.
    if (framer_->frames() < frames_awaited_ && now_ns_ - sampled_ns_ < most_patience_ns) return;
    submit();
}

void Intake::submit() {
    framer_->submit(stamp());
    submitted_ns_ = now_ns_;
    frames_awaited_ = 0;
}

void Intake::trust_time() {
    if (std::exchange(holding_back_, false)) ring_->release(timing_.line, timing_.rate_trusted);
}

void Intake::close_run() {
    trust_time();
    if (timing_.line.rate_hz > 0) framer_->close_run(stamp());
}

/// A hop outlasts a gap. Were it given up, a radio that overflows now and then would never finish
/// a long sweep.
void Intake::break_run() {
    if (!hopper_) return close_run();
    trust_time();
    if (timing_.line.rate_hz > 0) framer_->break_run(stamp());
}

SlotStamp Intake::stamp() const {
    return {timing_.line.time_ns_at(framer_->first_sample()),
            timing_.utc_offset_ns,
            stream_.center_hz,
            hopper_ ? hopper_->hop() : 0,
            timing_.retuned_gain,
            stream_.gain,
            timing_.tuning - earlier_tunings_,
            timing_.rate_trusted,
            stream_.whole ? std::optional{stream_.whole->center_hz} : std::nullopt,
            streams_};
}

}  // namespace spectrad
