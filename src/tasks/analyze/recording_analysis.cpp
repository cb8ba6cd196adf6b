#include "core/units.h"
#include "formats/recordings/calendar.h"
#include "tasks/analyze/analyze.h"
#include "tasks/analyze/collector.h"
#include "tasks/analyze/recording_run.h"

namespace spectrad::analyze {
namespace {

/// Unless the user chose, a spectrum fills one line of the picture, or is one frame of a pipe.
PipelineSettings settings_for(const Request& request, const RecordingRun& run, int lines) {
    auto settings = request.pipeline;
    auto& spectrum = settings.spectrum;
    const auto job = [&] { return run.plan_for(settings).job; };
    if (const auto length_s = run.length_s(); length_s && !request.rows_given) {
        const double frames = *length_s * run.sample_rate_hz() / job().hop;
        spectrum.average =
            static_cast<std::uint64_t>(std::clamp(std::ceil(frames / (lines - 1)), 1., 1e15));
    } else if (!request.rows_given && request.trace == Trace::max) {
        spectrum.average = 1;
    }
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

    report::Figure figure(const report::Waterfall& waterfall, double start_s) const {
        const std::filesystem::path path = request.files.front();
        const bool relative = !facts.center_hz && !facts.format.value().value.real &&
                              plan.conditioning.frequency_offset_hz == 0;
        return {.title = path == "-" ? "Standard input" : path.filename().native(),
                .facts = facts_line(),
                .settings = settings_line(waterfall),
                .notes = caption(notes_on(run.status())),
                .frequency_title = relative ? "Frequency from the centre" : "Frequency",
                .unit = std::string{plan.axis_at_zero.unit},
                .waterfall_title = request.trace == Trace::max ? "Peak level" : "Mean level",
                .time = {.seconds = {start_s, collector.end_s()},
                         .lead_s = (plan.job.size - plan.job.hop) / plan.sample_rate_hz() / 2}};
    }
};

}  // namespace

int analyze_recording(const Request& request, Input& input, Reference& reference,
                      Results& results) {
    RecordingRun run{request, input};
    for (const auto& file : run.files()) results.protect(file);
    run.prepare(settings_for(request, run, results.layout().waterfall.height));
    const auto unit = run.plan().axis_at_zero.unit;
    auto for_reference = request;
    for_reference.overrides.recording.clear();  // It names a part of the input.
    if (const int status = reference.read(for_reference, results)) return status;
    reference.require_unit(unit);
    for (const auto& axis : run.axes()) reference.match(grid_of(axis));
    reference.require_all_matched();

    Collector collector{run, request.trace, waterfall_for(run, results), reference, results};
    if (const int status = run.run([&](const Spectra& spectra) { collector.add(spectra); }))
        return status;
    collector.finish();

    const Outcome outcome{request, run, collector};
    const auto& overall = collector.overall();
    results.write_spectrum(overall, unit, overall.bands().size() > 1);
    if (const auto& waterfall = collector.waterfall())
        results.write_picture(outcome.figure(*waterfall, collector.top_s()), overall, *waterfall);
    return 0;
}

}  // namespace spectrad::analyze
