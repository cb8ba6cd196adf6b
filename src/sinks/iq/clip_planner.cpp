#include "sinks/iq/clip_planner.h"

#include <algorithm>
#include <cmath>

namespace spectrad::iq {
namespace {

constexpr std::size_t most_signals = 1 << 15;

std::uint64_t samples_in(double seconds, double rate_hz) {
    return static_cast<std::uint64_t>(std::llround(seconds * rate_hz));
}

std::uint64_t back_from(std::uint64_t position, std::uint64_t samples) {
    return position - std::min(position, samples);
}

/// It keeps names short, and moves the signal by at most a two-thousandth of the rate.
double rounded_center(double hz, double rate_hz) {
    const double step_hz = std::pow(10, std::max(0.0, std::floor(std::log10(rate_hz)) - 3));
    return std::round(hz / step_hz) * step_hz;
}

/// Beyond the stream's band, a clip would show its other edge at frequencies that nobody heard. So
/// it keeps inside, as far as that leaves the signal in its flat part.
double center_for(const SignalEvent& signal, const SampleStream& stream, double rate_hz) {
    const double half_hz = stream.sample_rate_hz / 2;
    const double low_hz = stream.center_hz - (stream.real && !stream.mirrored ? 0 : half_hz);
    const double high_hz = stream.center_hz + (stream.real && stream.mirrored ? 0 : half_hz);
    if (rate_hz >= high_hz - low_hz) return signal.center_hz;
    const double inside_hz =
        std::clamp(signal.center_hz, low_hz + rate_hz / 2, high_hz - rate_hz / 2);
    const double leeway_hz = std::max(0.4 * rate_hz - signal.bandwidth_hz / 2, 0.0);
    return std::clamp(inside_hz, signal.center_hz - leeway_hz, signal.center_hz + leeway_hz);
}

}  // namespace

void ClipPlanner::note(const Spectra& spectra) {
    const auto& range = spectra.ranges.front();
    rate_hz_ = range.axis.sample_rate_hz;
    analysed_ = range.first_sample + spectra.frames * spectra.frame_step;
    if (!is_gpu_backend(spectra.backend)) confirmed_ = analysed_;
}

void ClipPlanner::note(const Event& event) {
    if (const auto* const signal = std::get_if<SignalEvent>(&event)) note_signal(*signal);
    const auto* const alarm = std::get_if<AlarmEvent>(&event);
    if (alarm && settings_.trigger == Trigger::alarm) note_alarm(*alarm);
}

/// An alarm is a signal that fills its range. One that was long in rising begins where a clip still
/// reaches to its rise.
void ClipPlanner::note_alarm(const AlarmEvent& alarm) {
    if (auto signal = raised_.extract(alarm.name)) {
        auto& event = signal.mapped();
        event.ended = true;
        event.duration_s =
            static_cast<double>(back_from(alarm.first_sample, event.first_sample)) / rate_hz_;
        if (open_.contains(event.id)) note_signal(event, alarm.name);
    }
    if (!alarm.raised) return;
    const auto lead =
        samples_in(sizes_.longest_s - settings_.before_s - settings_.after_s, rate_hz_);
    const SignalEvent signal{
        .id = ++last_alarm_id_,
        .center_hz = (alarm.span.start_hz + alarm.span.stop_hz) / 2,
        .bandwidth_hz = alarm.span.span_hz(),
        .peak_db = alarm.level_db,
        .first_sample = std::max(alarm.first_sample, back_from(analysed_, lead))};
    note_signal(raised_[alarm.name] = signal, alarm.name);
}

void ClipPlanner::note_signal(const SignalEvent& signal, const std::string& alarm) {
    const auto tuning = history_.tuning_at(signal.first_sample);
    if (!tuning) return;
    const auto samples = [&](double seconds) {
        return samples_in(seconds, tuning->stream.sample_rate_hz);
    };
    const auto end = signal.ended ? signal.first_sample + samples(signal.duration_s) : UINT64_MAX;

    auto place = entries_.end();
    if (const auto open = open_.extract(signal.id)) {
        place = entries_.find(open.mapped());
        if (place == entries_.end()) return;
    } else {
        const bool triggers = settings_.trigger == Trigger::signal || !alarm.empty();
        if (is_suspect(signal) || (!lossless_ && entries_.size() >= most_signals)) {
            dropped_ += triggers && (signal.ended || !alarm.empty());
            return;
        }
        // One that was long taken for another's sideband is reported late, and has what is left.
        const auto from = std::max(back_from(signal.first_sample, samples(settings_.before_s)),
                                   std::min(std::max(tuning->from, history_.oldest()), end - 1));
        place = entries_.try_emplace({from, signal.id}).first;
        place->second.reach = samples(sizes_.reach_s);
        place->second.limit = from + samples(sizes_.longest_s);
        place->second.alarm = alarm;
        place->second.wants_clip = triggers;
        if (triggers) last_signal_ = std::max(last_signal_, signal.first_sample + 1);
    }
    if (!signal.ended) open_.emplace(signal.id, place->first);
    auto& entry = place->second;
    entry.event = signal;
    entry.end = end;
    entry.to = signal.ended ? std::min(end + samples(settings_.after_s), entry.limit) : entry.limit;
}

bool ClipPlanner::is_suspect(const SignalEvent& signal) const {
    return signal.first_sample >= suspect_from_ && signal.first_sample < suspect_to_;
}

/// A clip's samples never pass through the GPU, but false signals' clips would push true ones out.
void ClipPlanner::spectra_suspect() {
    suspect_from_ = std::exchange(confirmed_, analysed_);
    suspect_to_ = analysed_;
    std::erase_if(entries_, [this](const auto& entry) {
        const bool suspect = is_suspect(entry.second.event);
        dropped_ += suspect && entry.second.wants_clip;
        return suspect;
    });
}

/// No clip is due within a second of its signal, so a check each second is in time.
bool ClipPlanner::wants_verdict() const {
    return last_signal_ > confirmed_ && analysed_ >= confirmed_ + samples_in(1, rate_hz_);
}

void ClipPlanner::forget_before(std::uint64_t position) {
    const auto oldest = history_.oldest();
    for (auto next = entries_.begin(); next != entries_.end() && next->first.first < position;) {
        dropped_ += std::exchange(next->second.wants_clip, false);
        next = next->second.end <= oldest ? entries_.erase(next) : std::next(next);
    }
}

/// All signals before it are known. Spectra that are withheld must not hold it back.
std::uint64_t ClipPlanner::horizon() const {
    const auto now = history_.tuning_at(UINT64_MAX);
    if (idle_ || !now) return UINT64_MAX;
    return back_from(std::max(analysed_, back_from(now->to, sizes_.unanalysed_samples)),
                     samples_in(sizes_.signal_delay_s, now->stream.sample_rate_hz));
}

ClipPlanner::Due ClipPlanner::joined_with(Entries::iterator first) {
    Due due{{first}, first->second.to};
    const auto tuning = history_.tuning_at(first->first.first);
    for (auto next = std::next(first); tuning && next != entries_.end(); ++next) {
        const auto& entry = next->second;
        const auto end = std::min(due.to, tuning->to);
        if (next->first.first >= end) break;
        if (!entry.wants_clip || entry.event.first_sample >= end || entry.to > first->second.limit)
            continue;
        due.members.push_back(next);
        due.to = std::max(due.to, entry.to);
    }
    return due;
}

std::optional<ClipPlanner::Due> ClipPlanner::find_due() {
    const auto known = horizon();
    for (auto next = entries_.begin(); next != entries_.end(); ++next) {
        const auto& entry = next->second;
        if (!entry.wants_clip) continue;
        if (settings_.sample_rate_hz) {
            if (entry.to + entry.reach <= known) return Due{{next}, entry.to};
            continue;
        }
        // Later ones wait for it, since they may yet be joined to it.
        auto due = joined_with(next);
        return due.to <= known ? std::optional{std::move(due)} : std::nullopt;
    }
    return std::nullopt;
}

bool ClipPlanner::is_pressed_by(std::uint64_t position) {
    const auto first =
        std::ranges::find_if(entries_, [](const auto& entry) { return entry.second.wants_clip; });
    return first != entries_.end() &&
           back_from(first->first.first, first->second.reach) < position && find_due();
}

std::optional<Cut> ClipPlanner::take_due() {
    const auto due = find_due();
    if (!due) return std::nullopt;
    const auto& [key, first] = *due->members.front();
    const auto tuning = history_.tuning_at(key.first);
    if (!tuning) return std::nullopt;
    for (const auto& member : due->members) member->second.wants_clip = false;
    auto found = cut(*tuning, key.first, due->to);
    if (const auto rate_hz = settings_.sample_rate_hz)
        found.center_hz = rounded_center(center_for(first.event, found.stream, *rate_hz), *rate_hz);
    return found;
}

std::optional<Cut> ClipPlanner::latest(double seconds) const {
    const auto tuning = history_.tuning_at(UINT64_MAX);
    if (!tuning) return std::nullopt;
    const double rate_hz = tuning->stream.sample_rate_hz;
    const auto to = back_from(tuning->to, samples_in(sizes_.reach_s, rate_hz));
    return cut(*tuning, back_from(to, samples_in(seconds, rate_hz)), to);
}

Cut ClipPlanner::cut(const SampleHistory::Tuning& tuning, std::uint64_t from,
                     std::uint64_t to) const {
    const auto reach = samples_in(sizes_.reach_s, tuning.stream.sample_rate_hz);
    Cut found{tuning.stream, std::max(from, tuning.from), std::min(to, tuning.to),
              tuning.stream.center_hz,
              history_.pieces(std::max(back_from(from, reach), tuning.from),
                              std::min(to + reach, tuning.to))};
    for (const auto& [key, entry] : entries_) {
        if (key.first >= found.to) break;
        if (entry.event.first_sample < found.to && entry.end > found.from)
            found.signals.push_back(entry);
    }
    return found;
}

}  // namespace spectrad::iq
