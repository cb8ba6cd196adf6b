#include "core/units.h"
#include "formats/recordings/calendar.h"
#include "formats/recordings/describe.h"
#include "tasks/analyze/analyze.h"
#include "tasks/analyze/collector.h"
#include "tasks/analyze/recording_run.h"
#include "tasks/analyze/series.h"
#include "tasks/analyze/signal_list.h"

namespace spectrad::analyze {
namespace {

/// Unless the user chose, a spectrum fills one line of the picture, or is one frame of a pipe. For
/// a series it lasts at most the daemon's default, and for signals about 10 ms.
PipelineSettings settings_for(const Request& request, const RecordingRun& run, int lines) {
    auto settings = request.pipeline;
    auto& spectrum = settings.spectrum;
    const auto job = [&] { return run.plan_for(settings).job; };
    if (!request.rows_given) {
        const auto usual = job().average;
        if (request.wants_signals()) {
            spectrum.average = std::max(usual / 10, std::min<std::uint64_t>(usual, 4));
        } else if (const auto length_s = run.length_s()) {
            const double frames = *length_s * run.sample_rate_hz() / job().hop;
            const double most = request.series.empty() ? 1e15 : static_cast<double>(usual);
            spectrum.average =
                static_cast<std::uint64_t>(std::clamp(std::ceil(frames / (lines - 1)), 1., most));
        } else if (request.trace != Trace::mean && request.series.empty()) {
            spectrum.average = 1;
        }
    }
    if (request.wants_signals()) settings.detect = request.detect;
    if (job().average > 1) spectrum.traces = {Trace::mean, Trace::max};
    return settings;
}

std::optional<report::Waterfall> waterfall_for(const RecordingRun& run, const Results& results) {
    if (!results.wants_picture()) return std::nullopt;
    const auto& job = run.plan().job;
    std::vector<FrequencyRange> covered;
    double row_s = 0;
    for (const auto& axis : run.axes()) {
        covered.push_back(grid_of(axis).edges());
        row_s = std::max(row_s, static_cast<double>(job.average) * job.hop / axis.sample_rate_hz);
    }
    return report::Waterfall{results.frequency_scale(std::move(covered)),
                             results.layout().waterfall.height, row_s};
}

/// What a finished run has to say of itself.
struct Outcome {
    const Request& request;
    const RecordingRun& run;
    const Collector& collector;
    const Facts& facts = run.facts();
    const Plan& plan = run.plan();

    std::string facts_line() const {
        const auto& bands = collector.overall().bands();
        const auto& type = facts.format.value().value;
        const bool one_rate = std::ranges::all_of(bands, [&](const auto& band) {
            return band.first.step_hz == plan.axis_at_zero.step_hz;
        });
        std::vector parts{name_of(type) + " (" + in_words(type) + ")",
                          format_si(plan.whole_rate_hz.value_or(plan.sample_rate_hz()), "S/s") +
                              (one_rate ? "" : " at first")};
        if (run.channels() > 1)
            parts.push_back(fmt::format("channel {}", request.channel.value_or(0)));
        if (const auto& zoom = request.pipeline.zoom)
            parts.push_back(fmt::format("zoom of {} around {}", format_si(zoom->span_hz, "Hz"),
                                        format_si(zoom->center_hz, "Hz")));
        else if (bands.size() > 1)
            parts.push_back(counted(bands.size(), "tuning"));
        else if (facts.center_hz)
            parts.push_back((type.real ? "tuned to " : "centre ") +
                            format_si(bands.begin()->second.center_hz, "Hz"));
        if (one_rate)
            parts.push_back(format_duration(run.status().samples_used / plan.sample_rate_hz()) +
                            " analyzed");
        if (facts.start_time_ns)
            parts.push_back("time 0 is " + format_time(facts.start_time_ns->value));
        return caption(parts);
    }

    std::string settings_line(double row_s) const {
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
                          "rows of " + format_duration(row_s)};
        if (given.conditioning.swap_iq) parts.emplace_back("I and Q swapped");
        if (given.conditioning.inverted) parts.emplace_back("inverted");
        if (given.conditioning.remove_dc) parts.emplace_back("DC removed");
        return caption(parts);
    }

    report::Figure figure(double row_s) const {
        const std::filesystem::path path = request.files.front();
        const bool relative = !facts.center_hz && !facts.format.value().value.real &&
                              plan.conditioning.frequency_offset_hz == 0;
        return {.title = path == "-" ? "Standard input" : path.filename().native(),
                .facts = facts_line(),
                .settings = settings_line(row_s),
                .notes = caption(notes_on(run.status())),
                .frequency_title = relative ? "Frequency from the centre" : "Frequency",
                .unit = std::string{plan.axis_at_zero.unit},
                .waterfall_title = request.trace == Trace::mean ? "Mean level" : "Peak level",
                .time = {.seconds = {collector.top_s(), collector.end_s()},
                         .lead_s = (plan.job.size - plan.job.hop) / plan.sample_rate_hz() / 2}};
    }
};

Scan::Clock clock_of(const RecordingRun& run) {
    return run.facts().start_time_ns ? Scan::Clock::utc : Scan::Clock::none;
}

Scan scan_in(const Spectra& spectra, const RecordingRun& run) {
    const auto& spectrum = spectra.ranges.front();
    const auto mean = spectrum.levels(Trace::mean);
    return {.parts = {{grid_of(spectrum.axis), mean, mean}},
            .time_s = static_cast<double>(spectra.time_ns - run.origin_ns()) / 1e9,
            .length_s = spectra.duration_s,
            .observed_s = spectra.duration_s,
            .slack_s = 1e-6,
            .clock = clock_of(run),
            .stamp_ns = spectra.time_ns,
            .rbw_hz = spectrum.axis.rbw_hz};
}

/// Writes all that the request wants in one run.
int take_all(const Request& request, Input& input, Reference& reference, Results& results) {
    RecordingRun run{request, input};
    for (const auto& file : run.files()) results.protect(file);
    run.prepare(settings_for(request, run, results.layout().waterfall.height));
    const auto unit = run.plan().axis_at_zero.unit;
    auto for_reference = request;
    for_reference.overrides.recording.clear();  // It names a part of the input.
    if (const int status = reference.read(for_reference, results)) return status;
    reference.require_unit(unit);
    std::vector<FrequencyRange> covered;
    for (const auto& axis : run.axes()) {
        reference.match(grid_of(axis));
        covered.push_back(grid_of(axis).edges());
    }
    reference.require_all_matched();

    Collector collector{run, request.trace.value_or(Trace::max), waterfall_for(run, results),
                        reference, results};
    std::optional<Series> series;
    if (!request.series.empty())
        series.emplace(request, results, unit, covered,
                       report::Extent{run.start_s(), run.start_s() + run.length_s().value_or(0)});
    std::optional<SignalList> signals;
    if (request.wants_signals()) signals.emplace(request, results, clock_of(run));
    const auto take = [&](const Spectra& spectra) {
        collector.add(spectra);
        if (series) series->add(scan_in(spectra, run));
    };
    if (const int status = run.run(take, [&](const auto& signal) { signals.value().add(signal); }))
        return status;
    collector.finish();

    const Outcome outcome{request, run, collector};
    const auto& overall = collector.overall();
    results.write_spectrum(overall, unit, overall.bands().size() > 1);
    if (const auto& waterfall = collector.waterfall())
        results.write_picture(outcome.figure(waterfall->row_s()), overall, *waterfall);
    const auto& job = run.plan().job;
    if (series) {
        auto figure = outcome.figure(static_cast<double>(job.average) * job.hop /
                                     run.plan().sample_rate_hz());
        figure.time.seconds.high -= 2 * figure.time.lead_s;  // The last row's overlap.
        series->finish(std::move(figure));
    }
    if (signals) signals->finish({});
    return 0;
}

/// Listens to all of a file, so that a signal that only reaches into the wanted time is whole.
int take_signals(const Request& request, Input& input, Results& results) {
    auto whole = request;
    whole.time = {};
    RecordingRun run{whole, input};
    for (const auto& file : run.files()) results.protect(file);
    const auto seconds = run.seconds_of(request.time);
    if (const auto length_s = run.length_s(); length_s && seconds.low >= *length_s)
        throw InputError{fmt::format("'--start' is {} in, but the recording lasts only {}",
                                     format_duration(seconds.low), format_duration(*length_s))};
    run.prepare(settings_for(whole, run, 0));
    SignalList signals{request, results, clock_of(run)};
    if (const int status =
            run.run([](const Spectra&) {}, [&](const auto& signal) { signals.add(signal); }))
        return status;
    const auto instant = [&](double time_s) {
        return run.origin_ns() + std::llround(std::min(time_s, longest_s) * 1e9);
    };
    signals.finish({instant(seconds.low), instant(seconds.high)});
    return 0;
}

}  // namespace

int analyze_recording(const Request& request, Input& input, Reference& reference,
                      Results& results) {
    if (!request.wants_signals() || !input.size() || input.path() == "-")
        return take_all(request, input, reference, results);
    if (request.wants_spectra() || !request.series.empty()) {
        auto rest = request;
        rest.signals = rest.emitters = {};
        auto again = open_recording(request.files.front());
        if (const int status = take_all(rest, again, reference, results)) return status;
    }
    return take_signals(request, input, results);
}

}  // namespace spectrad::analyze
