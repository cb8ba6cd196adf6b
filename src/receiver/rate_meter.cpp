#include "receiver/rate_meter.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

namespace spectrad {
namespace {

constexpr double span_s = 0.5;
/// Well above any crystal's error.
constexpr double least_shortfall = 0.001, least_surplus = 0.003;
/// How much the least lag can wander on a busy machine.
constexpr double jitter_s = 0.02;
/// Drift is forgiven this often.
constexpr double longest_count_s = 60;
/// What rtl_tcp can have queued.
constexpr double longest_backlog_s = 30;
constexpr double excuse_s = 1;

}  // namespace

void RateMeter::restart(const StreamInfo& stream, std::int64_t now_ns) {
    if (std::exchange(rate_hz_, stream.sample_rate_hz) != stream.sample_rate_hz) wrong_for_ = 0;
    usual_rates_hz_ = stream.usual_rates_hz;
    run_ = {};
    run_.start_ns = now_ns;
    if (!usual_rates_hz_.empty() && rate_hz_ > 1.01 * std::ranges::max(usual_rates_hz_))
        run_.rate_to_beat_hz = std::ranges::max(usual_rates_hz_);
}

double RateMeter::seconds_at(std::int64_t now_ns) const noexcept {
    return static_cast<double>(now_ns - run_.start_ns) / 1e9;
}

void RateMeter::retuned(std::int64_t now_ns) noexcept {
    run_.retuned_until_s = seconds_at(now_ns) + excuse_s;
}

void RateMeter::guessed(std::uint64_t samples, std::int64_t now_ns) noexcept {
    run_.samples += samples;
    run_.guessed_until_s = seconds_at(now_ns) + excuse_s;
}

void RateMeter::note(std::uint64_t samples, std::int64_t now_ns, bool settling) noexcept {
    const double now_s = seconds_at(now_ns);
    // The lag is least at a burst's end, so a span ends between two bursts if it can.
    constexpr double least_pause_s = 0.002;
    const bool paused = now_s - std::exchange(run_.arrival_s, now_s) > least_pause_s;
    if (paused && run_.first_burst_until_s) run_.first_burst_until_s = 0;
    if (run_.open && now_s - run_.open->start_s >= (paused ? 1 : 2) * span_s) close_span(now_s);

    run_.samples += samples;
    const double lag_s = now_s - static_cast<double>(run_.samples) / rate_hz_;
    if (!run_.open) run_.open = Span{now_s, lag_s, now_s};
    auto& span = *run_.open;
    if (lag_s < span.lag_s) span = {now_s, lag_s, span.start_s, span.gained_s};

    const double least_s = run_.least_lag_s.value_or(lag_s);
    run_.least_lag_s = std::min(least_s, lag_s);
    const bool excused = now_s < run_.guessed_until_s || (settling && now_s < run_.retuned_until_s);
    if (lag_s < least_s && !excused) span.gained_s += least_s - lag_s;
    if (!usual_rates_hz_.empty() && run_.closed < run_.spans.size())
        watch_start(now_s, lag_s, excused);
}

/// A sender may begin with a backlog, but a radio holds at most one burst from before it was
/// opened.
void RateMeter::watch_start(double now_s, double lag_s, bool excused) noexcept {
    // Doubt lasts only while the radio keeps gaining, by steps that are more than jitter.
    constexpr double step_s = 0.1, doubt_s = 0.25, longest_first_burst_s = 0.05;
    if (!run_.first_burst_until_s) run_.first_burst_until_s = now_s + longest_first_burst_s;
    if (now_s < *run_.first_burst_until_s) {
        run_.allowed_lag_s = std::min(run_.allowed_lag_s, lag_s);
    } else if (lag_s < run_.allowed_lag_s - step_s) {
        run_.allowed_lag_s = lag_s;
        if (!excused) run_.doubted_until_s = now_s + doubt_s;
    }
    // Until then, a buffer from before the start would count for too much.
    constexpr double least_time_s = 0.15;
    if (run_.rate_to_beat_hz &&
        static_cast<double>(run_.samples) >
            *run_.rate_to_beat_hz * std::max(now_s + run_.opening_s, least_time_s))
        run_.rate_to_beat_hz.reset();
}

void RateMeter::close_span(double now_s) noexcept {
    const Span span = std::exchange(run_.open, std::nullopt).value_or(Span{});
    std::shift_left(run_.spans.begin(), run_.spans.end(), 1);
    run_.spans.back() = span;
    // A slow crystal must not save up a backlog that a surplus could hide in.
    const double aged_s = run_.least_lag_s.value_or(0) + least_shortfall * (now_s - span.start_s);
    run_.least_lag_s = std::clamp(aged_s, span.lag_s - longest_backlog_s, span.lag_s);
    if (run_.closed == 0 || span.lag_s < run_.counted.lag_s) run_.counted = span;
    run_.closed = std::min(run_.closed + 1, run_.spans.size());
    run_.looks_wrong = run_.closed < run_.spans.size() && (run_.looks_wrong || looks_wrong());
    if (run_.closed == run_.spans.size()) judge(now_s);
}

RateMeter::Trend RateMeter::trend() const noexcept {
    const auto spans = std::span{run_.spans}.last(run_.closed);
    const auto &first = spans.front(), &last = spans.back();
    const double length_s = last.time_s - first.time_s;
    const double missing = (last.lag_s - first.lag_s) / length_s;
    const bool steady = std::ranges::all_of(spans, [&](const Span& span) {
        const double astray_s = span.lag_s - first.lag_s - missing * (span.time_s - first.time_s);
        return std::abs(astray_s) < jitter_s * std::max(1.0, 1 - missing);
    });
    return {length_s, missing, steady};
}

/// Before there are spans enough to judge: three in a line are hardly ever jitter.
bool RateMeter::looks_wrong() const noexcept {
    if (run_.closed < 3) return false;
    const auto [length_s, missing, steady] = trend();
    if (!steady || std::abs(missing) * length_s < 2 * jitter_s) return false;
    if (missing > 0) return is_usual(rate_hz_ * (1 - missing), jitter_s / 2 / length_s);
    return std::ranges::all_of(std::span{run_.spans}.last(run_.closed - 1),
                               [](const Span& span) { return span.gained_s > 0; });
}

void RateMeter::judge(double now_s) noexcept {
    const auto &first = run_.spans.front(), &last = run_.spans.back();
    const auto [length_s, missing, steady] = trend();
    const double rate_hz = rate_hz_ * (1 - missing);
    run_.rate_to_beat_hz.reset();

    const bool matches =
        wrong_for_ > 0 ? is_usual(rate_hz, 0.02) : steady && is_usual(rate_hz, 0.004);
    if (matches || has_surplus(now_s)) {
        wrong_for_ = 3;
        measured_hz_ = rate_hz;
    } else if (wrong_for_ > 0) {
        --wrong_for_;
    }
    const bool heavy_loss = steady && missing > 0.02;
    // At a trickle, one more sample would stand for seconds.
    run_.steady_loss = heavy_loss ? std::min(missing, 0.9) : 0;
    if (wrong_for_ > 0) {
        run_.counted = last;
    } else if (heavy_loss) {
        count_shortfall(last, now_s);
    } else if (last.lag_s > first.lag_s - jitter_s) {  // Or else a backlog is on its way out.
        count_shortfall(std::ranges::min(run_.spans, {}, &Span::lag_s), now_s);
    }
}

/// It must show in each of the last three seconds, and only in one for a rate that is wrong
/// already.
bool RateMeter::has_surplus(double now_s) const noexcept {
    int seconds = 0;
    for (std::size_t at = 1; at < run_.spans.size(); at += 2) {
        const auto &one = run_.spans[at], &other = run_.spans[at + 1];
        const double end_s = at + 2 < run_.spans.size() ? run_.spans[at + 2].start_s : now_s;
        seconds += one.gained_s + other.gained_s > least_surplus * (end_s - one.start_s);
    }
    return seconds >= (wrong_for_ > 0 ? 1 : 3);
}

bool RateMeter::is_usual(double rate_hz, double tolerance) const noexcept {
    return std::ranges::any_of(usual_rates_hz_, [&](double usual_hz) {
        const double apart = std::abs(usual_hz / rate_hz_ - 1);
        return apart > 0.01 && std::abs(rate_hz / usual_hz - 1) < std::min(tolerance, apart / 2);
    });
}

void RateMeter::count_shortfall(const Span& known, double now_s) noexcept {
    const double passed_s = known.time_s - run_.counted.time_s;
    const double lost_s = known.lag_s - run_.counted.lag_s;
    if (passed_s <= 0) return;
    if (lost_s <= std::max(least_shortfall * passed_s, jitter_s)) {
        if (passed_s > longest_count_s) run_.counted = known;
        return;
    }
    // Loss never lowers the lag, so a fall shows how far it wanders on this link.
    double highest_s = run_.spans.front().lag_s;
    for (const auto& span : run_.spans) {
        highest_s = std::max(highest_s, span.lag_s);
        if (lost_s <= 3 * (highest_s - span.lag_s)) return;
    }
    run_.counted = known;
    run_.shortfall += static_cast<std::uint64_t>(std::llround(lost_s * rate_hz_));
    measured_hz_ = rate_hz_ * std::max(1 - lost_s / passed_s, 0.0);

    // It lasts until the next count is overdue, going by this loss's share or by the last count.
    double next_s = jitter_s * passed_s / lost_s;
    if (const auto last_s = std::exchange(run_.last_loss_s, now_s);
        last_s && now_s - *last_s < longest_count_s)
        next_s = std::max(next_s, now_s - *last_s);
    run_.short_until_s =
        now_s + 2 * (run_.spans.back().time_s - run_.spans.front().time_s) + 1.5 * next_s;
}

std::uint64_t RateMeter::take_shortfall() noexcept { return std::exchange(run_.shortfall, 0); }

RateMeter::Verdict RateMeter::verdict() const noexcept {
    if (wrong_for_ > 0) return Verdict::wrong;
    if (run_.looks_wrong || run_.rate_to_beat_hz || run_.arrival_s < run_.doubted_until_s)
        return Verdict::in_doubt;
    return run_.arrival_s < run_.short_until_s ? Verdict::falls_short : Verdict::right;
}

}  // namespace spectrad
