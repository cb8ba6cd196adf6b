#include "analysis/zoom_plan.h"
#include "core/units.h"
#include "formats/recordings/calendar.h"
#include "formats/recordings/containers.h"
#include "formats/recordings/describe.h"
#include "receiver/clip_meter.h"
#include "station/station.h"
#include "tasks/analyze/analyze.h"
#include "tasks/analyze/collector.h"
#include "tasks/analyze/excerpt.h"

namespace spectrad::analyze {
namespace {

void require_playable(const Recording& recording, const Input& input, const Request& request) {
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

report::Extent wanted_seconds(const Request& request, const Facts& facts, const Input& input) {
    const auto seconds = [&](const Moment& moment, std::string_view flag) {
        if (!moment.by_clock) return static_cast<double>(moment.ns) / 1e9;
        if (!facts.start_time_ns)
            throw input.refusal(fmt::format(
                "does not tell when it began; give '{}' in seconds, or set '--start-time'", flag));
        return static_cast<double>(moment.ns - facts.start_time_ns->value) / 1e9;
    };
    const auto range = request.time.dated(facts.start_time_ns ? facts.start_time_ns->value : 0, 0);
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

/// Unless the user chose, a spectrum fills one line of the picture, or is one frame of a pipe.
PipelineSettings settings_for(const Request& request, const Excerpt& excerpt, double start_s,
                              int lines) {
    auto settings = request.pipeline;
    auto& spectrum = settings.spectrum;
    const auto stream = analysed_stream(settings, excerpt.info());
    const auto job = [&] { return make_plan(settings, stream, excerpt.pace()).job; };
    if (const auto& end_s = excerpt.outline().end_s; end_s && !request.rows_given) {
        const double frames = (*end_s - start_s) * stream.sample_rate_hz / job().hop;
        spectrum.average =
            static_cast<std::uint64_t>(std::clamp(std::ceil(frames / (lines - 1)), 1., 1e15));
    } else if (!request.rows_given && request.trace == Trace::max) {
        spectrum.average = 1;
    }
    if (job().average > 1) spectrum.traces = {Trace::mean, Trace::max};
    // Where the rate changes, rows keep their numbers of bins and frames.
    const auto first = job();
    settings.fft.size = first.size;
    settings.fft.bin_width_hz.reset();
    spectrum.average = first.average;
    return settings;
}

double row_seconds(const Plan& plan) {
    return static_cast<double>(plan.job.average) * plan.job.hop / plan.sample_rate_hz();
}

std::optional<report::Waterfall> waterfall_for(const Plan& plan, const Excerpt& excerpt,
                                               const Request& request, const Results& results) {
    if (!results.wants_picture()) return std::nullopt;
    std::vector<FrequencyRange> covered;
    double row_s = 0;
    auto tunings = excerpt.outline().tunings;
    if (const auto& zoom = request.pipeline.zoom)
        tunings = {{plan.conditioning.radio_hz(zoom->center_hz), plan.sample_rate_hz()}};
    for (const auto& [center_hz, rate_hz] : tunings) {
        const auto axis = plan.axis_at(center_hz);
        const double stretch = rate_hz / axis.sample_rate_hz;
        const double start_hz = axis.center_hz + (axis.start_hz - axis.center_hz) * stretch;
        covered.push_back(Grid{start_hz, axis.step_hz * stretch, axis.bins}.edges());
        row_s = std::max(row_s, row_seconds(plan) / stretch);
    }
    return report::Waterfall{results.frequency_scale(std::move(covered)),
                             results.layout().waterfall.height, row_s};
}

/// What a finished run has to say of itself.
struct Outcome {
    const Request& request;
    const Facts& facts;
    std::uint32_t channels;
    const Plan& plan;
    const Collector& collector;
    Status status;

    std::string facts_line() const {
        const auto& bands = collector.overall().bands();
        const auto& type = facts.format.value().value;
        const bool one_rate = std::ranges::all_of(bands, [&](const auto& band) {
            return band.first.step_hz == plan.axis_at_zero.step_hz;
        });
        std::vector parts{name_of(type) + " (" + in_words(type) + ")",
                          format_si(plan.whole_rate_hz.value_or(plan.sample_rate_hz()), "S/s") +
                              (one_rate ? "" : " at first")};
        if (channels > 1) parts.push_back(fmt::format("channel {}", request.channel.value_or(0)));
        if (const auto& zoom = request.pipeline.zoom)
            parts.push_back(fmt::format("zoom of {} around {}", format_si(zoom->span_hz, "Hz"),
                                        format_si(zoom->center_hz, "Hz")));
        else if (bands.size() > 1)
            parts.push_back(counted(bands.size(), "tuning"));
        else if (facts.center_hz)
            parts.push_back((type.real ? "tuned to " : "centre ") +
                            format_si(bands.begin()->second.center_hz, "Hz"));
        if (one_rate)
            parts.push_back(format_duration(status.samples_used / plan.sample_rate_hz()) +
                            " analyzed");
        if (facts.start_time_ns)
            parts.push_back("time 0 is " + format_time(facts.start_time_ns->value));
        return caption(parts);
    }

    std::string settings_line(const report::Waterfall& waterfall) const {
        const auto& axis = plan.axis_at_zero;
        const auto& given = request.pipeline;
        auto window = std::string{axis.window};
        if (given.fft.window.kind == WindowKind::kaiser)
            window += fmt::format(" (β {:g})", given.fft.window.beta);
        std::vector parts{fmt::format("FFT {}", axis.fft_size),
                          window + " window",
                          fmt::format("{:.4g}% overlap", given.fft.overlap * 100),
                          "bins of " + rounded_hz(axis.step_hz),
                          "RBW " + rounded_hz(axis.rbw_hz),
                          counted(collector.frames(), "frame"),
                          "rows of " + format_duration(waterfall.row_s())};
        if (given.conditioning.swap_iq) parts.emplace_back("I and Q swapped");
        if (given.conditioning.inverted) parts.emplace_back("inverted");
        if (given.conditioning.remove_dc) parts.emplace_back("DC removed");
        return caption(parts);
    }

    /// What a reader of the numbers must know.
    std::vector<std::string> notes() const {
        std::vector<std::string> notes;
        if (status.samples_lost > 0)
            notes.push_back(counted(status.samples_lost, "sample") + " lost");
        if (status.spectra_withheld > 0)
            notes.push_back(counted(status.spectra_withheld, "row") +
                            " left out for NaN or infinite samples");
        if (status.clipped_fraction >= notable_clipping)
            notes.push_back(
                fmt::format("about {:.2g}% of samples are clipped, which adds false "
                            "signals",
                            std::min(status.clipped_fraction * 100, 99.0)));
        return notes;
    }

    report::Figure figure(const report::Waterfall& waterfall, double start_s) const {
        const std::filesystem::path path = request.files.front();
        const bool relative = !facts.center_hz && !facts.format.value().value.real &&
                              plan.conditioning.frequency_offset_hz == 0;
        return {.title = path == "-" ? "Standard input" : path.filename().native(),
                .facts = facts_line(),
                .settings = settings_line(waterfall),
                .notes = caption(notes()),
                .frequency_title = relative ? "Frequency from the centre" : "Frequency",
                .unit = std::string{plan.axis_at_zero.unit},
                .waterfall_title = request.trace == Trace::max ? "Peak level" : "Mean level",
                .time = {.seconds = {start_s, collector.end_s()},
                         .lead_s = (plan.job.size - plan.job.hop) / plan.sample_rate_hz() / 2}};
    }
};

Recording describe(const Request& request, Input& input, const Results& results) {
    results.protect(input.path());
    auto recording = describe_recording(input, request.overrides);
    results.protect(input.path());  // Metadata has led to its dataset, and that leads back.
    if (recording.container == Container::sigmf)
        if (const auto metadata = find_beside(input.path(), ".sigmf-meta"))
            results.protect(*metadata);
    for (const auto& warning : recording.warnings)
        log::warning("{} {}", input.name(), naming_flags(warning));
    require_playable(recording, input, request);
    return recording;
}

}  // namespace

int analyze_recording(const Request& request, Input& input, Results& results) {
    auto recording = describe(request, input, results);
    const auto facts = recording.facts;
    const auto channels = recording.channels;
    const auto seconds = wanted_seconds(request, facts, input);
    if (!facts.start_time_ns) recording.facts.start_time_ns = {0, {}};
    const auto origin_ns = facts.start_time_ns ? facts.start_time_ns->value : 0;

    auto source = std::make_unique<Excerpt>(input, std::move(recording),
                                            request.channel.value_or(0), seconds);
    require_zoom_in_band(request.pipeline, *source);
    const auto settings =
        settings_for(request, *source, seconds.low, results.layout().waterfall.height);
    const auto plan =
        make_plan(settings, analysed_stream(settings, source->info()), source->pace());
    require_a_frame(settings, *source, seconds.low, plan);

    const auto sink =
        std::make_shared<Collector>(plan, request.trace, origin_ns, seconds.low,
                                    waterfall_for(plan, *source, request, results), results);
    auto& collector = *sink;
    Station station{settings, std::move(source)};
    const auto analysis = station.add(settings, engine_maker(request.compute), {sink});
    if (const int status = station.run()) return status;
    collector.finish();

    const Outcome outcome{request, facts, channels, plan, collector, analysis->status()};
    if (collector.frames() == 0)
        throw input.refusal(outcome.status.spectra_withheld > 0
                                ? "gives only NaN or infinite levels; is '--format' right?"
                                : "has no stretch without a gap that fills a frame of '--size'");
    for (const auto& note : outcome.notes()) log::warning("{}: {}", input.name(), note);
    const auto& overall = collector.overall();
    results.write_spectrum(overall, plan.axis_at_zero.unit, overall.bands().size() > 1);
    if (const auto& waterfall = collector.waterfall())
        results.write_picture(outcome.figure(*waterfall, collector.top_s()), overall, *waterfall);
    return 0;
}

}  // namespace spectrad::analyze
