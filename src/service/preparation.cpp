#include "service/preparation.h"

#include <fmt/core.h>

#include "core/units.h"
#include "engine/cpu/cpu_engine.h"
#include "pipeline/memory_limit.h"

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

SourceSettings with_retune(SourceSettings source, const Retune& change) {
    if (change.center_hz) source.tuning.center_hz = change.center_hz;
    if (auto* const soapy = std::get_if<SoapySettings>(&source.kind); soapy && change.gain) {
        soapy->radio.gain = change.gain;
        soapy->gains_db.clear();
    }
    if (auto* const rtl = std::get_if<RtlTcpSettings>(&source.kind); rtl && change.gain) {
        rtl->radio.gain = change.gain;
        rtl->gain_index.reset();
    }
    return source;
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
    if (const auto limit = memory_limit(threads); total > limit.bytes)
        throw largest->config->size_origin.error(fmt::format(
            "the buffers would need {}, of which {} for this FFT size of {}, but only {} {}",
            format_bytes(total), format_bytes(largest->memory_bytes), largest->plan.job.size,
            format_bytes(limit.bytes), limit.what));
}

}  // namespace

PreparedPipeline prepare_one(const config::PipelineConfig& config, const CpuSettings& cpu,
                             const Retune& retuned) {
    auto source = config.source_origin.blamed_for(
        [&] { return make_source(with_retune(config.source, retuned)); });
    const auto& stream = source->info();
    if (stream.rate_pending && config.settings.fft.bin_width_hz)
        throw config.size_origin.error(fmt::format(
            "'bin_width' needs the rate before {} has told it; set 'sample_rate'", source->name()));
    const auto plan = config.size_origin.blamed_for(
        [&] { return make_plan(config.settings, stream, source->pace()); });
    if (stream.samples)
        config.source_origin.blamed_for(
            [&] { require_one_frame(source->name(), *stream.samples, plan.job.size); });
    for (const auto& output : config.outputs)
        if (output.settings.lossless && source->pace() == Pace::live)
            throw output.origin.error("'lossless' is not for a live source, which cannot wait");

    PreparedPipeline prepared{&config, std::move(source), plan, plan.memory_bytes(cpu)};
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
            pipelines.push_back({&pipeline, nullptr, *plan, plan->memory_bytes(cpu)});
        } else {
            pipelines.push_back(prepare_one(pipeline, cpu));
            any_new = true;
        }
    }
    if (any_new) check_memory(pipelines, config.compute.cpu);
    return pipelines;
}

std::uint32_t most_bins_on(const ZmqOutputSettings& output,
                           const std::vector<PreparedPipeline>& pipelines) {
    std::uint32_t most = 0;
    for (const auto& pipeline : pipelines)
        for (const auto& other : pipeline.config->outputs)
            if (other.settings.endpoint() == output.endpoint())
                most = std::max(most, pipeline.plan.axis_at_zero.bins);
    return most;
}

}  // namespace spectrad
