#include "cli/config_arguments.h"
#include "cli/standard_output.h"
#include "core/log.h"
#include "core/text.h"
#include "core/units.h"
#include "station/preparation.h"

namespace spectrad::cli {
namespace {

using Row = std::function<void(std::string_view label, const std::string& value)>;

std::string hz(double value) { return format_si(value, "Hz"); }

std::string describe_bins(const Axis& axis) {
    return fmt::format("{}, from {} to {}", axis.bins, hz(axis.start_hz),
                       hz(axis.start_hz + (axis.bins - 1) * axis.step_hz));
}

std::string describe_radio(const Plan& plan, const StreamInfo& stream) {
    auto tuning = hz(stream.center_hz);
    if (plan.sweep) {
        const auto [low, high] = std::ranges::minmax(plan.sweep->hops, {}, &Hop::center_hz);
        tuning = hz(low.center_hz);
        if (high.center_hz > low.center_hz) tuning += " and on up to " + hz(high.center_hz);
    }
    return fmt::format("tuned to {}, behind {} converter", tuning,
                       plan.conditioning.inverted ? "an inverting" : "a");
}

void describe_hops(const Plan& plan, const SweepPlan& sweep, const StreamInfo& stream,
                   const Row& row) {
    const auto hops = sweep.hops.size();
    const double settle_s = hops > 1 ? stream.settle_s : 0;
    const auto frames = plan.frames_per_hop(settle_s);
    const double dwell_s = plan.dwell_s(frames), asked_s = sweep.interval_s.value_or(0);
    const double revisit_s = std::max(static_cast<double>(hops) * (dwell_s + settle_s), asked_s);
    row("hops",
        fmt::format(
            "{}, each of {} frame(s) in {:.4g} ms{}", hops, frames, dwell_s * 1e3,
            settle_s > 0 ? fmt::format(", after about {:.0f} ms to settle", settle_s * 1e3) : ""));
    row("revisit time", fmt::format("{:.4g} s{}{}", revisit_s,
                                    asked_s > 0 && revisit_s > asked_s
                                        ? fmt::format(" (not the {:g} s asked for)", asked_s)
                                        : "",
                                    settle_s > 0 ? ", if the radio tunes at once" : ""));
    row("observed",
        fmt::format("{:.3g}% of the time, at each frequency", 100 * dwell_s / revisit_s));
}

std::string describe(const PreparedPipeline& pipeline, const std::vector<PreparedPipeline>& all) {
    const auto& plan = pipeline.plan;
    const auto& stream = pipeline.facts.stream;
    const auto& from = pipeline.config->from;
    const auto source = from ? fmt::format("that of pipeline {}", *from) : pipeline.facts.name;
    const auto axis = plan.axis_at(stream.center_hz);

    auto text = fmt::format("pipeline {}\n", pipeline.config->settings.name);
    const auto row = [&](std::string_view label, const std::string& value) {
        text += fmt::format("  {:<20}{}\n", label, printable(value));
    };
    if (stream.rate_pending) {
        row("source", source + ", whose header must tell its format and rate");
        return text;
    }
    row("source",
        fmt::format("{}, {} at {}", source, stream.real ? "real samples" : name_of(stream.format),
                    format_si(stream.sample_rate_hz, "S/s")));
    if (const auto& zoom = pipeline.config->settings.zoom)
        row("zoom", fmt::format("{} around {}, at {}, in frames of {:.4g} s", hz(zoom->span_hz),
                                hz(zoom->center_hz), format_si(axis.sample_rate_hz, "S/s"),
                                plan.dwell_s(1)));
    if (plan.conditioning.frequency_offset_hz != 0) row("radio", describe_radio(plan, stream));
    if (stream.live_pipe) row("time", "the clock's, with a gap if the pipe falls 2 s behind");
    for (const auto& range : pipeline.outline.axes) row("bins", describe_bins(range));
    row("bin width", fmt::format("{} (noise bandwidth {} with the {} window)", hz(axis.step_hz),
                                 hz(axis.rbw_hz), axis.window));
    if (plan.sweep)
        describe_hops(plan, *plan.sweep, stream, row);
    else
        row("spectra per second",
            fmt::format("{:.6g}, each of {} frame(s) {} samples apart", plan.spectra_per_second(),
                        plan.job.average, plan.job.hop));
    if (const auto& calibration = plan.calibration)
        row("levels", fmt::format("{}, {} a baseline", axis.unit,
                                  calibration->baselines.empty() ? "without" : "with"));
    const auto& settings = pipeline.config->settings;
    if (settings.detect && !settings.detect->channels.empty())
        row("channels", std::to_string(settings.detect->channels.size()));
    if (!settings.alarms.empty()) row("alarms", std::to_string(settings.alarms.size()));
    row("memory", format_bytes(pipeline.memory_bytes) + " of buffers");
    for (const auto& output : pipeline.config->outputs)
        row("output",
            output->description(pipeline.outline, uses_at(uses_of(all), output->place())));
    if (pipeline.config->outputs.empty())
        row("output", "none but the page and metrics, if there is 'http'");
    return text;
}

int check(const ConfigArguments& given) {
    const auto config = config::load(given.file, given.overrides);
    const auto pipelines = prepare(config);
    for (const auto& pipeline : pipelines) {
        print(describe(pipeline, pipelines));
        for (const auto& warning : pipeline.warnings) log::warning("{}", warning);
        if (!pipeline.source) continue;
        for (const auto& doubt : pipeline.source->doubts())
            log::warning("{}: {}", pipeline.config->source_origin.text(), doubt);
    }
    print(fmt::format("{} is valid\n", printable(given.file)));
    return 0;
}

}  // namespace

Command check_command() {
    const auto given = std::make_shared<ConfigArguments>();
    return {"check", "Validate a config without touching hardware, and say what it would do",
            given->declare("A YAML file", true), [given] { return check(*given); }};
}

}  // namespace spectrad::cli
