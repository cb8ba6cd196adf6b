#include "receiver/timekeeper.h"

#include <algorithm>
#include <cmath>

#include "core/units.h"

namespace spectrad {
namespace {

using namespace std::chrono_literals;

std::string rate_text(double hz) {
    const double unit = std::pow(10, std::floor(std::log10(std::max(hz, 1.0))) - 3);
    return format_si(std::round(hz / unit) * unit, "S/s");
}

}  // namespace

Timekeeper::Timekeeper(std::string name, const Source& source, SourceMonitor& monitor,
                       const SystemClocks& clocks)
    : name_{std::move(name)},
      source_{source},
      monitor_{monitor},
      clocks_{clocks},
      live_{source.pace() == Pace::live},
      rate_hz_{source.info().sample_rate_hz} {}

Timing Timekeeper::timing() const noexcept {
    using Verdict = RateMeter::Verdict;
    return {.line = clock_.line(),
            .utc_offset_ns = utc_offset_ns_.value_or(0),
            .doubt = time_unsure_until_ns_ ? doubts_ : 0,
            .rate_trusted = verdict_ == Verdict::right || verdict_ == Verdict::falls_short};
}

void Timekeeper::opened(std::int64_t took_ns) {
    pipe_opened_ns_ = now_ns_ = clocks_.steady_ns();
    rate_.restart(source_.info(), now_ns_);
    adopt_stream();
    rate_.opened_in(took_ns);
}

void Timekeeper::adopt_stream() {
    const auto& stream = source_.info();
    const bool new_rate = std::exchange(rate_hz_, stream.sample_rate_hz) != stream.sample_rate_hz;
    live_pipe_ = stream.live_pipe;
    if (new_rate) rate_.restart(stream, now_ns_);

    // A retune leaves the clock alone, which needs longer than a hop to see that it is behind.
    if (!live_ && stream.start_time_ns)
        clock_.anchor(position_, *stream.start_time_ns, rate_hz_);
    else if (clock_.anchored() && new_rate)
        clock_.anchor(position_, clock_.time_ns(position_), rate_hz_);
    else if (!clock_.anchored() && !live_ && !live_pipe_)
        clock_.anchor(position_, utc_now_ns(), rate_hz_);
}

void Timekeeper::begin_read() {
    // Only now has the reader counted the loss that goes with it.
    if (std::exchange(rate_is_news_, false)) monitor_.rate_is(rate_problem_);
    if (live_pipe_) read_began_ns_ = clocks_.steady_ns();
}

std::uint64_t Timekeeper::end_read(const ReadResult& result) {
    now_ns_ = clocks_.steady_ns();
    if (live_pipe_) pipe_.note_read(read_began_ns_, now_ns_);
    const auto before = position_;
    const bool settling = result.status == ReadStatus::settling;
    const auto samples = settling || result.status == ReadStatus::ok ? result.samples : 0;
    if (settling || result.status == ReadStatus::ok) {
        if (live_) note_arrival(samples, settling);
        if (live_pipe_) note_piped(samples);
    } else if (result.status == ReadStatus::gap) {
        gap_unmeasured_ = live_ && result.samples == 0;
        if (!gap_unmeasured_) lose(std::max<std::uint64_t>(result.samples, 1));
        if (live_ && !after_outage_) rate_.lost(result.samples);
    } else if (result.status == ReadStatus::resumed) {
        gap_unmeasured_ = false;
    } else if (result.status == ReadStatus::changed) {
        rate_.retuned(now_ns_);
        adopt_stream();
    }
    if (time_unsure_until_ns_ && now_ns_ >= *time_unsure_until_ns_) {
        clock_.judge_leap();
        time_unsure_until_ns_.reset();
    }
    return std::exchange(position_, position_ + samples) - before;
}

void Timekeeper::lose(std::uint64_t samples) noexcept { position_ += samples; }

/// For samples of a live source that have been read but not yet counted.
void Timekeeper::note_arrival(std::uint64_t samples, bool settling) {
    count_shortfall();  // Before a new doubt, which each late burst may bring.
    if (!clock_.anchored() || gap_unmeasured_) doubt_time();
    if (!clock_.anchored()) clock_.anchor(position_ + samples, now_ns_, rate_hz_);
    if (std::exchange(gap_unmeasured_, false)) {
        const auto lost = clock_.samples_behind(position_ + samples, now_ns_);
        lose(std::max<std::uint64_t>(lost, 1));
        if (!after_outage_) rate_.guessed(lost, now_ns_);
    }
    // A sender that paused tells of less loss than the time that has passed.
    if (std::exchange(after_outage_, false)) clock_.anchor(position_ + samples, now_ns_, rate_hz_);
    if (clock_.follow(position_ + samples, now_ns_)) doubt_time();
    watch_system_clock();
    rate_.note(samples, now_ns_, settling);
    heed_rate();
}

void Timekeeper::count_shortfall() {
    // Where these went missing is not known, so no frame is given up for them. The clock has
    // allowed for them already, and a slot that is held back must keep its place on it.
    if (const auto lost = time_unsure_until_ns_ ? 0 : rate_.take_shortfall()) {
        lose(lost);
        clock_.renumber(lost);
    }
}

void Timekeeper::heed_rate() {
    count_shortfall();
    clock_.keep_pace(position_, rate_.pace_hz());

    using Verdict = RateMeter::Verdict;
    if (std::exchange(verdict_, rate_.verdict()) == rate_.verdict()) return;
    rate_is_news_ = true;
    rate_problem_.reset();
    if (verdict_ == Verdict::right || verdict_ == Verdict::in_doubt) return;
    const bool wrong = verdict_ == Verdict::wrong;
    auto problem = fmt::format("{} delivers about {}, not the {} {}: {}", source_.name(),
                               rate_text(rate_.measured_hz()), format_si(rate_hz_, "S/s"),
                               source_.tunable() ? "asked for" : "expected",
                               wrong ? "the frequency axis would be wrong, so spectra are withheld"
                                     : "the rest is counted as lost");
    if ((wrong ? wrong_rate_warning_ : shortfall_warning_).allow())
        log::warning("{}: {}; {}", name_, problem,
                     !source_.tunable() ? "do 'sample_rate' and 'format' match the sender?"
                     : wrong            ? "set a 'sample_rate' that the radio has"
                                        : "can the link carry that 'sample_rate'?");
    rate_problem_ = std::move(problem);
}

/// For samples of a live pipe that have been read but not yet counted.
void Timekeeper::note_piped(std::uint64_t samples) {
    if (!clock_.anchored()) {
        clock_.anchor(position_,
                      std::max(pipe_opened_ns_, now_ns_ - duration_ns(samples, rate_hz_)),
                      rate_hz_);
        pipe_.note_gap(0);
    } else if (std::exchange(gap_unmeasured_, false)) {
        const auto lost = clock_.samples_behind(position_ + samples, now_ns_);
        lose(std::max<std::uint64_t>(lost, 1));
        pipe_.note_gap(duration_ns(lost, rate_hz_));
    } else if (const auto back_ns = pipe_.correction_ns(clock_.time_ns(position_) - now_ns_)) {
        clock_.anchor(position_, clock_.time_ns(position_) - back_ns, rate_hz_);
    }
    watch_system_clock();
}

bool Timekeeper::pipe_has_paused() noexcept {
    if (!live_pipe_ || !clock_.anchored() || gap_unmeasured_) return false;
    return gap_unmeasured_ = pipe_.has_fallen_behind(now_ns_ - clock_.time_ns(position_));
}

void Timekeeper::doubt_time() {
    constexpr std::chrono::nanoseconds long_enough = 150ms;  // For three of an RTL radio's bursts.
    time_unsure_until_ns_ = now_ns_ + long_enough.count();
    doubts_ = std::max(doubts_ + 1, 1U);
}

void Timekeeper::watch_system_clock() {
    constexpr std::int64_t least_step_ns = 2'000'000;
    auto offset_ns = clocks_.utc_offset_ns();
    while (!offset_ns && !utc_offset_ns_) offset_ns = clocks_.utc_offset_ns();
    if (!utc_offset_ns_) utc_offset_ns_ = offset_ns;
    if (!offset_ns || std::abs(*offset_ns - *utc_offset_ns_) < least_step_ns) return;
    const ClockStep step{now_ns_ + *offset_ns,
                         static_cast<double>(*offset_ns - *utc_offset_ns_) * 1e-9};
    log::warning("{}: the system clock was stepped by {:+.3f} s", name_, step.step_s);
    monitor_.tell([&](SourceListener& listener) { listener.clock_stepped(step); });
    utc_offset_ns_ = offset_ns;
}

}  // namespace spectrad
