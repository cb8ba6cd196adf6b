#include "station/preparation.h"

#include <fmt/format.h>

#include <cmath>

#include "core/memory_limit.h"
#include "core/units.h"
#include "engine/cpu/cpu_engine.h"

namespace spectrad {
namespace {

std::string slow_size_warning(const Plan& plan) {
    const auto [below, above] = nearest_fast_sizes(plan.job.size);
    const auto with_bins = [&](std::uint32_t size) {
        return fmt::format("{} (bins of {:.6g} Hz)", size, plan.sample_rate_hz() / size);
    };
    return fmt::format(
        "an FFT size of {} is slow, since it has a prime factor above 13; "
        "the nearest fast sizes are {} and {}",
        plan.job.size, with_bins(below), with_bins(above));
}

SourceSettings with_sweep(SourceSettings source, const PipelineSettings& settings) {
    if (!settings.sweep) return source;
    source.tuning.sweep = radio_ranges(settings);
    source.tuning.center_hz = std::round(source.tuning.sweep.front().start_hz);
    return source;
}

/// All of a calibration that goes into a level.
std::string text_of(const std::optional<Calibration>& calibration) {
    if (!calibration) return {};
    const auto optional = [](const std::optional<double>& db) {
        return db ? fmt::format("{}", *db) : "-";
    };
    auto text = optional(calibration->offset_db);
    for (const auto& entry : calibration->table)
        text += fmt::format(";{} {} {} {}", entry.frequency_hz, optional(entry.gain_db),
                            entry.offset_db, entry.position);
    for (const auto& baseline : calibration->baselines)
        text +=
            fmt::format(";{}:{}", optional(baseline.gain_db), fmt::join(baseline.shape_db, " "));
    return text;
}

RunOutline outline_of(const Plan& plan, const StreamInfo& stream) {
    return {.traces = plan.traces,
            .axes = plan.axes_at(stream.center_hz),
            .swept = plan.sweep.has_value(),
            .live = plan.pace == Pace::live,
            .waits = plan.pace == Pace::unpaced,
            .follows_clock = plan.follows_clock,
            .calibration = text_of(plan.calibration)};
}

void check_calibration(const config::PipelineConfig& config, const Source& source,
                       const Retune& retuned) {
    if (config.calibration_problem) throw InputError{*config.calibration_problem};
    const auto& calibration = config.settings.calibration;
    const auto& stream = source.info();
    if (!calibration || stream.rate_pending) return;
    config.calibration_origin.blamed_for([&] {
        // A radio may yet take another rate than it is asked for, as it did when it was measured.
        if (source.pace() != Pace::live) calibration->require_rate(stream.sample_rate_hz);
        require_calibrated(config.settings, stream.center_hz, stream.sample_rate_hz,
                           calibration->gain_after(retuned.gain));
    });
}

std::uint64_t memory_of(const config::PipelineConfig& config, const Plan& plan,
                        const RunOutline& outline, const CpuSettings& cpu) {
    auto bytes = plan.memory_bytes(cpu);
    // Detection keeps about two bytes a bin.
    if (plan.sweep && config.settings.detect) bytes += std::uint64_t{2} * plan.sweep->total_bins();
    for (const auto& output : config.outputs) bytes += output->memory_bytes(outline);
    return bytes;
}

void check_memory(const std::vector<PreparedPipeline>& pipelines, const CpuSettings& cpu) {
    // Each pipeline has a capture thread too, and ZeroMQ and the service have a few.
    const auto threads =
        static_cast<unsigned>(pipelines.size()) * (cpu_engine_threads(cpu) + 1) + 4;
    std::uint64_t total = 0;
    const auto* largest = &pipelines.front();
    for (const auto& pipeline : pipelines) {
        total += pipeline.memory_bytes;
        if (pipeline.memory_bytes > largest->memory_bytes) largest = &pipeline;
    }
    const auto limit = memory_limit(threads);
    if (total <= limit.bytes) return;
    const auto& sweep = largest->plan.sweep;
    const auto cause = sweep ? fmt::format("sweep of {} bins", sweep->total_bins())
                             : fmt::format("FFT size of {}", largest->plan.job.size);
    throw largest->config->size_origin.error(fmt::format(
        "the buffers would need {}, of which {} for this {}, but only {} {}", format_bytes(total),
        format_bytes(largest->memory_bytes), cause, format_bytes(limit.bytes), limit.what));
}

}  // namespace

PreparedPipeline prepare_one(const config::PipelineConfig& config, const CpuSettings& cpu,
                             const Retune& retuned) {
    auto source = config.source_origin.blamed_for(
        [&] { return make_source(with_sweep(config.source.with(retuned), config.settings)); });
    if (config.settings.sweep && !source->tunable())
        throw config.sweep_origin.error(
            "'sweep' needs a source that can be tuned: soapy, rtl_tcp or simulated");
    check_calibration(config, *source, retuned);
    const auto& stream = source->info();
    if (stream.rate_pending && config.settings.fft.bin_width_hz)
        throw config.size_origin.error(fmt::format(
            "'bin_width' needs the rate before {} has told it; set 'sample_rate'", source->name()));
    config.size_origin.blamed_for(
        [&] { fft_size_for(config.settings.fft, stream.sample_rate_hz); });
    const auto plan = config.sweep_origin.blamed_for(
        [&] { return make_plan(config.settings, stream, source->pace()); });
    if (stream.samples)
        config.source_origin.blamed_for(
            [&] { require_one_frame(source->name(), *stream.samples, plan.job.size); });

    const auto outline = outline_of(plan, stream);
    PreparedPipeline prepared{&config, std::move(source), plan, outline,
                              memory_of(config, plan, outline, cpu)};
    for (const auto& output : config.outputs)
        for (const auto& warning : output->check(outline))
            prepared.warnings.push_back(output->origin().text() + ": " + warning);
    if (!is_fast_size(plan.job.size))
        prepared.warnings.push_back(config.size_origin.text() + ": " + slow_size_warning(plan));
    return prepared;
}

std::vector<PreparedPipeline> prepare(const config::Config& config, const Running& running) {
    std::vector<PreparedPipeline> pipelines;
    pipelines.reserve(config.pipelines.size());
    const auto& cpu = config.compute.cpu;
    bool any_new = false;
    for (const auto& pipeline : config.pipelines) {
        if (const auto* const run = running ? running(pipeline) : nullptr) {
            pipelines.push_back({&pipeline, nullptr, run->plan, run->outline,
                                 memory_of(pipeline, run->plan, run->outline, cpu)});
        } else {
            pipelines.push_back(prepare_one(pipeline, cpu));
            any_new = true;
        }
    }
    if (any_new) check_memory(pipelines, config.compute.cpu);
    return pipelines;
}

Uses uses_of(const std::vector<PreparedPipeline>& pipelines) {
    Uses uses;
    for (const auto& pipeline : pipelines)
        for (const auto& output : pipeline.config->outputs)
            uses.push_back({output, pipeline.outline});
    return uses;
}

}  // namespace spectrad
