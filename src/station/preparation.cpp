#include "station/preparation.h"

#include <fmt/core.h>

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

void check_sweep_outputs(PreparedPipeline& prepared, const SweepPlan& sweep) {
    const auto messages = sweep.axes.size() * prepared.plan.traces.size();
    for (const auto& output : prepared.config->outputs) {
        if (output.settings.raw_trace && sweep.axes.size() > 1)
            throw output.origin.error(
                "'framing: raw' is not for a sweep of several ranges, which its readers could not "
                "tell apart");
        const auto queue = queue_length(output.settings, prepared.plan.most_bins());
        const bool waits = output.settings.lossless || sets_pace(output.settings, prepared.plan);
        if (!waits && messages > queue)
            prepared.warnings.push_back(fmt::format(
                "{}: a sweep is {} messages at once, but a subscriber's queue holds {}, so some "
                "may be dropped; take fewer ranges or traces",
                output.origin.text(), messages, queue));
    }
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
                           retuned.gain ? retuned.gain->db : calibration->gain_db);
    });
}

/// A socket has a copy of a whole sweep while it sends it, and a log up to three.
/// Detection keeps about two bytes a bin.
std::uint64_t memory_of(const config::PipelineConfig& config, const Plan& plan,
                        const CpuSettings& cpu) {
    const std::uint64_t bins = plan.sweep ? plan.sweep->total_bins() : 0;
    const auto copies = config.outputs.size() + 3 * config.logs.size();
    return plan.memory_bytes(cpu) + bins * sizeof(float) * plan.traces.size() * copies +
           (config.settings.detect ? 2 * bins : 0);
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
    for (const auto& output : config.outputs)
        if (output.settings.lossless && source->pace() == Pace::live)
            throw output.origin.error("'lossless' is not for a live source, which cannot wait");

    PreparedPipeline prepared{&config, std::move(source), plan, memory_of(config, plan, cpu)};
    if (plan.sweep) check_sweep_outputs(prepared, *plan.sweep);
    if (!is_fast_size(plan.job.size))
        prepared.warnings.push_back(config.size_origin.text() + ": " + slow_size_warning(plan));
    return prepared;
}

std::vector<PreparedPipeline> prepare(const config::Config& config, const RunningPlan& running) {
    std::vector<PreparedPipeline> pipelines;
    pipelines.reserve(config.pipelines.size());
    const auto& cpu = config.compute.cpu;
    bool any_new = false;
    for (const auto& pipeline : config.pipelines) {
        if (const auto* const plan = running ? running(pipeline) : nullptr) {
            pipelines.push_back({&pipeline, nullptr, *plan, memory_of(pipeline, *plan, cpu)});
        } else {
            pipelines.push_back(prepare_one(pipeline, cpu));
            any_new = true;
        }
    }
    if (any_new) check_memory(pipelines, config.compute.cpu);
    return pipelines;
}

bool sets_pace(const ZmqOutputSettings& output, const Plan& plan) {
    // A live pipe comes from a radio, which a subscriber must not hold up.
    return output.may_set_pace && plan.pace == Pace::unpaced && !plan.follows_clock;
}

EndpointNeed need_of(const ZmqOutputSettings& output,
                     const std::vector<PreparedPipeline>& pipelines) {
    EndpointNeed need{output, most_bins_on(output, pipelines), true};
    for (const auto& pipeline : pipelines)
        for (const auto& other : pipeline.config->outputs)
            if (other.settings.endpoint() == output.endpoint() &&
                !sets_pace(other.settings, pipeline.plan))
                need.sets_pace = false;
    return need;
}

std::uint32_t most_bins_on(const ZmqOutputSettings& output,
                           const std::vector<PreparedPipeline>& pipelines) {
    std::uint32_t most = 0;
    for (const auto& pipeline : pipelines)
        for (const auto& other : pipeline.config->outputs)
            if (other.settings.endpoint() == output.endpoint())
                most = std::max(most, pipeline.plan.most_bins());
    return most;
}

}  // namespace spectrad
