#include "tasks/analyze/excerpt.h"

#include "core/units.h"

namespace spectrad::analyze {
namespace {

Excerpt::Outline outline_of(const Recording& recording, report::Extent wanted) {
    Excerpt::Outline outline;
    double idle_s = 0, played_s = 0, rate_hz = recording.rate_of(recording.segments.front());
    for (const auto& segment : recording.segments) {
        // Samples were lost at the rate that held until then.
        idle_s += segment.lost_samples / rate_hz + segment.pause_ns * 1e-9;
        rate_hz = recording.rate_of(segment);
        const double begin_s = idle_s + played_s;
        const std::uint64_t samples = segment.bytes / recording.record_bytes();
        // A WAV's later chunks are not among the segments.
        played_s += recording.later_chunks ? HUGE_VAL : samples / rate_hz;
        const double slack_s = 0.5 / rate_hz;
        if (begin_s + slack_s < wanted.high && idle_s + played_s > wanted.low + slack_s)
            outline.tunings.emplace(segment.center_hz, rate_hz);
    }
    if (const auto& first = recording.segments.front(); outline.tunings.empty())
        outline.tunings.emplace(first.center_hz, recording.rate_of(first));
    if (const auto duration_s = recording.duration_s()) {
        outline.whole_s = idle_s + *duration_s;
        outline.end_s = std::min(*outline.whole_s, wanted.high);
    }
    return outline;
}

}  // namespace

Excerpt::Excerpt(Input& input, Recording recording, std::uint32_t channel, report::Extent seconds)
    : seconds_{seconds},
      origin_ns_{recording.facts.start_time_ns.value().value},
      outline_{outline_of(recording, seconds)},
      name_{(seconds.low > 0 || std::isfinite(seconds.high) ? "that time range of " : "") +
            input.name()},
      playback_{input, std::move(recording), channel, false} {
    while (const auto ahead = samples_until(seconds_.low)) {
        const auto result = playback_.skip(ahead, std::chrono::milliseconds{100});
        if (result.status == ReadStatus::end_of_stream) break;
        follow(result);
    }
    info_ = playback_.info();
    info_.start_time_ns = later_by(origin_ns_, std::llround(now_s() * 1e9));
    // It is too late to lower a recording's gain, so the pipeline need not warn of clipping.
    info_.samples = info_.samples.value_or(UINT64_MAX);
}

double Excerpt::now_s() const noexcept {
    return anchor_s_ + since_anchor_ / playback_.info().sample_rate_hz;
}

std::uint64_t Excerpt::samples_until(double time_s) const noexcept {
    const double place = std::round((time_s - anchor_s_) * playback_.info().sample_rate_hz);
    const auto sample = static_cast<std::uint64_t>(std::clamp(place, 0., 1e19));
    return sample - std::min(sample, since_anchor_);
}

void Excerpt::follow(const ReadResult& result) {
    if (result.status == ReadStatus::ok || result.status == ReadStatus::gap)
        since_anchor_ += result.samples;
    if (result.status != ReadStatus::changed) return;
    info_.center_hz = playback_.info().center_hz;
    info_.sample_rate_hz = playback_.info().sample_rate_hz;
    info_.start_time_ns = playback_.info().start_time_ns;
    anchor_s_ = (info_.start_time_ns.value_or(origin_ns_) - origin_ns_) * 1e-9;
    since_anchor_ = 0;
}

ReadResult Excerpt::read(std::span<std::byte> into, std::chrono::milliseconds timeout) {
    const auto width = bytes_per_sample(info_.format);
    const auto left = samples_until(seconds_.high);
    const auto count = std::min<std::uint64_t>(into.size() / width, left);
    auto result = count > 0 ? playback_.read(into.first(count * width), timeout)
                            : ReadResult{ReadStatus::end_of_stream};
    if (result.status == ReadStatus::gap) result.samples = std::min(result.samples, left);
    follow(result);
    if (result.status == ReadStatus::end_of_stream)
        meter_.wipe();
    else
        show_progress();
    return result;
}

void Excerpt::show_progress() {
    const double done_s = now_s() - seconds_.low;
    const double whole_s = outline_.end_s.value_or(seconds_.high) - seconds_.low;
    meter_.show(std::isfinite(whole_s) ? std::optional{done_s / whole_s} : std::nullopt,
                [&] { return "analyzed: " + format_duration(done_s); });
}

}  // namespace spectrad::analyze
