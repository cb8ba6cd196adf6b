#include "tasks/analyze/recording_run.h"

#include <atomic>

#include "analysis/zoom_plan.h"
#include "core/units.h"
#include "formats/recordings/calendar.h"
#include "formats/recordings/containers.h"
#include "formats/recordings/describe.h"
#include "receiver/clip_meter.h"
#include "station/station.h"
#include "tasks/analyze/analyze.h"

namespace spectrad::analyze {
namespace {

void require_playable(const Recording& recording, const Input& input,
                      const RecordingRequest& request) {
    const auto& facts = recording.facts;
    if (!facts.format && !facts.sample_rate_hz)
        throw input.refusal(
            "tells neither its format nor its rate; give them, as in --format cu8 --rate 2.4M");
    if (!facts.format) throw input.refusal("does not tell its format; give it, as in --format cu8");
    if (!facts.sample_rate_hz)
        throw input.refusal("does not tell its sample rate; give it, as in --rate 2.4M");
    if (recording.segments.empty() || (recording.samples && recording.samples->value == 0))
        throw input.refusal(recording.samples ? "holds no whole sample"
                                              : "is metadata only, and has no samples");
    if (request.channel.value_or(0) >= recording.channels)
        throw input.refusal(fmt::format("has {}, counted from 0, so '--channel' cannot be {}",
                                        counted(recording.channels, "channel"),
                                        request.channel.value_or(0)));
    if (recording.channels > 1 && !request.channel)
        log::warning("{} has {} channels. Channel 0 is read; '--channel' chooses", input.name(),
                     recording.channels);
}

report::Extent wanted_seconds(const TimeRange& time, const Facts& facts, const Input& input) {
    const auto seconds = [&](const Moment& moment, std::string_view flag) {
        if (!moment.by_clock) return static_cast<double>(moment.ns) / 1e9;
        if (!facts.start_time_ns)
            throw input.refusal(fmt::format(
                "does not tell when it began; give '{}' in seconds, or set '--start-time'", flag));
        return static_cast<double>(moment.ns - facts.start_time_ns->value) / 1e9;
    };
    const auto range = time.dated(facts.start_time_ns ? facts.start_time_ns->value : 0, 0);
    const report::Extent wanted{std::max(seconds(range.start, "--start"), 0.0),
                                range.end ? seconds(*range.end, "--end") : HUGE_VAL};
    if (wanted.size() <= 0)
        throw input.refusal(
            fmt::format("has no samples between '--start' and '--end': it began at {}",
                        format_time(facts.start_time_ns ? facts.start_time_ns->value : 0)));
    return wanted;
}

/// A recording that is retuned need hold the zoom only for a time.
void require_zoom_in_band(const PipelineSettings& settings, const Excerpt& excerpt) {
    if (!settings.zoom) return;
    auto stream = excerpt.info();
    std::optional<std::string> problem;
    for (const auto& tuning : excerpt.outline().tunings) {
        std::tie(stream.center_hz, stream.sample_rate_hz) = tuning;
        problem = zoom_problem(settings, stream, settings.zoom->center_hz);
        if (!problem) return;
    }
    throw InputError{fmt::format("'--zoom' does not fit {}: {}", excerpt.name(), problem.value())};
}

void require_a_frame(const PipelineSettings& settings, const Excerpt& excerpt, double start_s,
                     const Plan& plan) {
    const auto& outline = excerpt.outline();
    if (!outline.whole_s || !outline.end_s) return;
    if (start_s >= *outline.whole_s)
        throw InputError{fmt::format("'--start' is {} in, but the recording lasts only {}",
                                     format_duration(start_s), format_duration(*outline.whole_s))};
    const auto samples = std::round((*outline.end_s - start_s) * plan.sample_rate_hz());
    if (samples >= plan.job.size) return;
    throw InputError{fmt::format(
        "{} is shorter than one frame: it has {} samples, and the FFT size ('--size') is {}",
        analysed_name(settings, excerpt.name()), samples, plan.job.size)};
}

/// Hands spectra on, for as long as the GPU that made them is not caught out.
class Taker final : public Sink {
public:
    Taker(std::function<void(const Spectra&)> take,
          std::function<void(const SignalEvent&)> take_signal)
        : take_{std::move(take)}, take_signal_{std::move(take_signal)} {}

    Delivery publish(const SharedSpectra& spectra) override {
        require_trust();
        take_(*spectra);
        took_any_ = true;
        return Delivery::done;
    }
    void publish(const Event& event) override {
        const auto* const signal = std::get_if<SignalEvent>(&event);
        if (!signal || !signal->ended || failure_) return;
        try {
            take_signal_(*signal);
        } catch (...) {
            failure_ = std::current_exception();
        }
    }
    void spectra_suspect() override { suspect_ = true; }

    void require_trust() const {
        if (suspect_)
            throw std::runtime_error{
                "the GPU gave wrong results, so nothing is written; use '--backend cpu'"};
    }
    void pass_on_failure() const {
        if (failure_) std::rethrow_exception(failure_);
    }
    bool took_any() const noexcept { return took_any_; }

private:
    std::function<void(const Spectra&)> take_;
    std::function<void(const SignalEvent&)> take_signal_;
    std::exception_ptr failure_;
    std::atomic<bool> suspect_ = false;
    bool took_any_ = false;
};

}  // namespace

RecordingRun::RecordingRun(const RecordingRequest& request, Input& input)
    : request_{request}, input_{input}, files_{input.path()} {
    auto recording = describe_recording(input, request.overrides);
    files_.push_back(input.path());  // Metadata has led to its dataset, and that leads back.
    if (recording.container == Container::sigmf)
        if (const auto metadata = find_beside(input.path(), ".sigmf-meta"))
            files_.push_back(*metadata);
    for (const auto& warning : recording.warnings)
        log::warning("{} {}", input.name(), naming_flags(warning));
    require_playable(recording, input, request);

    facts_ = recording.facts;
    channels_ = recording.channels;
    const auto seconds = seconds_of(request.time);
    if (!facts_.start_time_ns) recording.facts.start_time_ns = {0, {}};
    source_ = std::make_unique<Excerpt>(input, std::move(recording), request.channel.value_or(0),
                                        seconds);
    require_zoom_in_band(request.pipeline, *source_);
    stream_ = analysed_stream(request.pipeline, source_->info());
    start_s_ = seconds.low;
    if (const auto& end_s = source_->outline().end_s) length_s_ = *end_s - start_s_;
}

report::Extent RecordingRun::seconds_of(const TimeRange& range) const {
    return wanted_seconds(range, facts_, input_);
}

Plan RecordingRun::plan_for(const PipelineSettings& settings) const {
    return make_plan(settings, stream_, Pace::unpaced);
}

void RecordingRun::prepare(PipelineSettings settings) {
    const auto& plan = plan_.emplace(plan_for(settings));
    require_a_frame(settings, *source_, start_s_, plan);
    // Where the rate changes, rows keep their numbers of bins and frames.
    settings.fft.size = plan.job.size;
    settings.fft.bin_width_hz.reset();
    settings.spectrum.average = plan.job.average;
    settings_ = std::move(settings);

    if (const auto& zoom = settings_.zoom) {
        axes_.push_back(plan.axis_at(plan.conditioning.radio_hz(zoom->center_hz)));
        return;
    }
    for (const auto& [center_hz, rate_hz] : source_->outline().tunings) {
        auto& axis = axes_.emplace_back(plan.axis_at(center_hz));
        const double stretch = rate_hz / std::exchange(axis.sample_rate_hz, rate_hz);
        axis.start_hz = axis.center_hz + (axis.start_hz - axis.center_hz) * stretch;
        axis.step_hz *= stretch;
        axis.rbw_hz *= stretch;
    }
}

int RecordingRun::run(std::function<void(const Spectra&)> take,
                      std::function<void(const SignalEvent&)> take_signal) {
    const auto sink = std::make_shared<Taker>(std::move(take), std::move(take_signal));
    Station station{settings_, std::move(source_)};
    const auto analysis = station.add(settings_, engine_maker(request_.compute), {sink});
    if (const int status = station.run()) return status;
    sink->require_trust();
    sink->pass_on_failure();
    status_ = analysis->status();
    if (!sink->took_any())
        throw input_.refusal(status_.spectra_withheld > 0
                                 ? "gives only NaN or infinite levels; is '--format' right?"
                                 : "has no stretch without a gap that fills a frame of '--size'");
    for (const auto& note : notes_on(status_)) log::warning("{}: {}", input_.name(), note);
    return 0;
}

std::vector<std::string> notes_on(const Status& status) {
    std::vector<std::string> notes;
    if (status.samples_lost > 0) notes.push_back(counted(status.samples_lost, "sample") + " lost");
    if (status.spectra_withheld > 0)
        notes.push_back(counted(status.spectra_withheld, "row") +
                        " left out for NaN or infinite samples");
    if (status.clipped_fraction >= notable_clipping)
        notes.push_back(
            fmt::format("about {:.2g}% of samples are clipped, which adds false signals",
                        std::min(status.clipped_fraction * 100, 99.0)));
    return notes;
}

}  // namespace spectrad::analyze
