#include "station/preparation.h"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "analysis/sample_tap.h"
#include "analysis/zoom_plan.h"
#include "core/memory_limit.h"
#include "core/units.h"
#include "engine/cpu/cpu_engine.h"
#include "observers/alarms/gauges.h"
#include "observers/detection/tracker.h"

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

double period_s_of(const Plan& plan) {
    if (!plan.sweep) return 1 / plan.spectra_per_second();
    const auto hops = static_cast<double>(plan.sweep->hops.size());
    return plan.sweep->interval_s.value_or(hops * plan.dwell_s(plan.job.average));
}

RunOutline outline_of(const PipelineSettings& settings, const Plan& plan,
                      const StreamInfo& stream) {
    decltype(RunOutline::channels) channels;
    if (settings.detect)
        for (const auto& [name, span] : settings.detect->channels)
            channels.emplace_back(name, span);
    return {.traces = plan.traces,
            .axes = plan.axes_at(stream.center_hz),
            .swept = plan.sweep.has_value(),
            .live = plan.pace == Pace::live,
            .waits = plan.pace == Pace::unpaced,
            .follows_clock = plan.follows_clock,
            .calibration = text_of(plan.calibration),
            .samples = samples_of(stream, plan.conditioning),
            .samples_in_flight = std::uint64_t{plan.job.slot_count} * plan.job.slot_bytes() /
                                 bytes_per_sample(plan.job.format),
            .signal_delay_s = settings.detect
                                  ? std::optional{detection::longest_report_delay_s(
                                        *settings.detect, 1 / plan.spectra_per_second())}
                                  : std::nullopt,
            .has_alarms = !settings.alarms.empty(),
            .period_s = period_s_of(plan),
            .channels = std::move(channels)};
}

void check_calibration(const config::PipelineConfig& config, const SourceFacts& source) {
    if (config.calibration_problem) throw InputError{*config.calibration_problem};
    const auto& calibration = config.settings.calibration;
    const auto& stream = source.stream;
    if (!calibration || stream.rate_pending) return;
    config.calibration_origin.blamed_for([&] {
        // A radio may yet take another rate than it is asked for, as it did when it was measured.
        if (source.pace != Pace::live) calibration->require_rate(stream.sample_rate_hz);
        require_calibrated(config.settings, stream.center_hz, stream.sample_rate_hz,
                           calibration->gain_after(source.retuned.gain));
    });
}

/// Whether the source has been retuned, or its sender may yet tell a frequency. What lies outside
/// its band then gives a warning, and otherwise an error.
bool is_tuned_elsewhere(const config::PipelineConfig& config, const SourceFacts& source) {
    return !config.settings.sweep &&
           (source.retuned.center_hz ||
            (source.pace == Pace::live && !config.source.tuning.center_hz));
}

void check_alarms(PreparedPipeline& pipeline) {
    const auto& config = *pipeline.config;
    const auto& alarms = config.settings.alarms;
    if (alarms.empty() || pipeline.facts.stream.rate_pending) return;
    const AlarmGauges gauges{alarms, pipeline.outline.axes};
    for (std::size_t index = 0; index < alarms.size(); ++index) {
        if (!gauges.problem(index)) continue;
        auto error = config.alarm_origins[index].error(fmt::format(
            "alarm '{}' cannot be measured, since {}", alarms[index].name, *gauges.problem(index)));
        if (!is_tuned_elsewhere(config, pipeline.facts)) throw error;
        pipeline.warnings.emplace_back(error.what());
    }
}

std::optional<std::string> check_zoom(const config::PipelineConfig& config,
                                      const SourceFacts& source) {
    const auto& zoom = config.settings.zoom;
    if (!zoom || source.stream.rate_pending) return std::nullopt;
    auto problem = zoom_problem(config.settings, source.stream, zoom->center_hz);
    // The page may leave a zoom behind, as a retune may.
    const bool may_wait =
        config.opened_by_page || config.rate_set_by_page || is_tuned_elsewhere(config, source);
    if (problem && !may_wait) throw config.source_origin.error(*problem);
    return problem;
}

std::uint64_t memory_of(const config::PipelineConfig& config, const Plan& plan,
                        const RunOutline& outline, const CpuSettings& cpu) {
    auto bytes = plan.memory_bytes(cpu);
    // Detection keeps about two bytes a bin, channels up to eight, and alarms up to twelve.
    const auto& detect = config.settings.detect;
    const std::uint64_t for_a_bin = (detect ? detect->channels.empty() ? 2 : 10 : 0) +
                                    (config.settings.alarms.empty() ? 0 : 12);
    bytes += for_a_bin * (plan.sweep ? plan.sweep->total_bins() : plan.job.size);
    for (const auto& output : config.outputs) bytes += output->memory_bytes(outline);
    return bytes;
}

/// What those `present` hold is missing from the free memory already, and those that stop give
/// theirs back. But the new pipelines' engines are made before that.
void check_memory(const std::vector<PreparedPipeline>& pipelines, const CpuSettings& cpu,
                  const Running& kept, std::span<const std::shared_ptr<const Runner>> present) {
    // Each pipeline has a capture thread too, a shared source another, and ZeroMQ and the service
    // have a few.
    MemoryNeed all{.threads = 4}, more{.threads = present.empty() ? all.threads : 0};
    std::uint64_t engines = 0, held = 0;
    const PreparedPipeline* largest = nullptr;  // Of the new ones.
    for (const auto& pipeline : pipelines) {
        const auto threads = cpu_engine_threads(cpu) + (pipeline.config->from ? 2U : 1U);
        all = {all.bytes + pipeline.memory_bytes, all.threads + threads};
        if (kept.contains(pipeline.config->settings.name)) {
            held += pipeline.memory_bytes;
            continue;
        }
        more.threads += threads;
        engines += cpu_engine_bytes(cpu, pipeline.plan.job);
        if (!largest || pipeline.memory_bytes > largest->memory_bytes) largest = &pipeline;
    }
    std::set<std::string> shared;
    for (const auto& run : present) {
        if (kept.contains(run->identity.pipeline) || run->analysis->ending()) continue;
        held += memory_of(run->config, run->plan, run->outline, run->whole->compute.cpu);
        const auto& from = run->config.from;
        const auto follows_too = [&](const auto& one) { return one.second->config.from == from; };
        if (from && std::ranges::none_of(kept, follows_too) && shared.insert(*from).second)
            held += SampleRing::bytes_for(facts_of(*run->station).stream, run->plan.pace);
    }
    more.bytes = std::max(engines, all.bytes - std::min(all.bytes, held));
    const auto shortage = memory_shortage(all, more);
    if (!shortage || !largest) return;
    const auto& sweep = largest->plan.sweep;
    const auto cause = sweep ? fmt::format("sweep of {} bins", sweep->total_bins())
                             : fmt::format("FFT size of {}", largest->plan.job.size);
    const auto newly = shortage->needed < all.bytes
                           ? fmt::format("; that is {} more than now", format_bytes(more.bytes))
                           : "";
    auto refusal = largest->config->size_origin.error(
        fmt::format("the buffers would need {}, of which {} for this {}{}, but only {} {}",
                    format_bytes(all.bytes), format_bytes(largest->memory_bytes), cause, newly,
                    format_bytes(shortage->available), shortage->what));
    if (shortage->may_pass) throw std::runtime_error{refusal.what()};
    throw refusal;
}

}  // namespace

PreparedPipeline prepare_one(const config::PipelineConfig& config, const CpuSettings& cpu,
                             const Retune& retuned) {
    auto source = config.source_origin.blamed_for(
        [&] { return make_source(with_sweep(config.source.with(retuned), config.settings)); });
    if (config.settings.sweep && !source->tunable())
        throw config.sweep_origin.error(
            "'sweep' needs a source that can be tuned: soapy, rtl_tcp or simulated");
    auto prepared =
        prepare_on({source->name(), source->pace(), source->info(), retuned}, config, cpu);
    prepared.source = std::move(source);
    return prepared;
}

SourceFacts facts_of(Station& running) {
    auto& receiver = running.receiver();
    return {receiver.source_name(), receiver.pace(), receiver.monitor().state().stream,
            receiver.retuned()};
}

PreparedPipeline prepare_on(const SourceFacts& source, const config::PipelineConfig& config,
                            const CpuSettings& cpu) {
    check_calibration(config, source);
    const auto zoom_warning = check_zoom(config, source);
    const auto stream = analysed_stream(config.settings, source.stream);
    if (stream.rate_pending && !config.settings.zoom && config.settings.fft.bin_width_hz)
        throw config.size_origin.error(fmt::format(
            "'bin_width' needs the rate before {} has told it; set 'sample_rate'", source.name));
    config.size_origin.blamed_for([&] { fft_size_for(config.settings, stream.sample_rate_hz); });
    const auto plan = config.sweep_origin.blamed_for(
        [&] { return make_plan(config.settings, stream, source.pace); });
    if (stream.samples)
        config.source_origin.blamed_for([&] {
            require_one_frame(analysed_name(config.settings, source.name), *stream.samples,
                              plan.job.size);
        });

    const auto outline = outline_of(config.settings, plan, stream);
    PreparedPipeline prepared{&config, nullptr, source,
                              plan,    outline, memory_of(config, plan, outline, cpu)};
    for (const auto& output : config.outputs)
        for (const auto& warning : output->check(outline))
            prepared.warnings.push_back(output->origin().text() + ": " + warning);
    check_alarms(prepared);
    if (zoom_warning)
        prepared.warnings.push_back(config.source_origin.text() + ": " + *zoom_warning);
    if (!is_fast_size(plan.job.size))
        prepared.warnings.push_back(config.size_origin.text() + ": " + slow_size_warning(plan));
    return prepared;
}

std::vector<PreparedPipeline> prepare(const config::Config& config, const Running& running,
                                      std::span<const std::shared_ptr<const Runner>> present,
                                      const Retunes& retunes) {
    std::map<std::string, SourceFacts> sources;  // By the names of their pipelines.
    for (const auto& [name, run] : running)
        sources.emplace(run->config.owner(), facts_of(*run->station));

    const auto& cpu = config.compute.cpu;
    std::map<std::string, PreparedPipeline> owners;
    for (const auto& pipeline : config.pipelines) {
        if (pipeline.from || sources.contains(pipeline.owner())) continue;
        const auto found = retunes.find(pipeline.owner());
        const auto retuned = found == retunes.end() ? Retune{} : found->second;
        const auto added =
            owners.emplace(pipeline.owner(), prepare_one(pipeline, cpu, retuned)).first;
        sources.emplace(pipeline.owner(), added->second.facts);
    }

    std::vector<PreparedPipeline> pipelines;
    std::set<std::string> shared;
    for (const auto& pipeline : config.pipelines) {
        const auto& source = sources.at(pipeline.owner());
        if (const auto kept = running.find(pipeline.settings.name); kept != running.end()) {
            const auto& run = *kept->second;
            pipelines.push_back({&pipeline, nullptr, source, run.plan, run.outline,
                                 memory_of(pipeline, run.plan, run.outline, cpu)});
        } else if (auto owner = owners.extract(pipeline.settings.name)) {
            pipelines.push_back(std::move(owner.mapped()));
        } else {
            pipelines.push_back(prepare_on(source, pipeline, cpu));
        }
        if (pipeline.from && shared.insert(*pipeline.from).second)
            pipelines.back().memory_bytes += SampleRing::bytes_for(source.stream, source.pace);
    }
    check_memory(pipelines, cpu, running, present);
    return pipelines;
}

Uses uses_of(const PreparedPipeline& pipeline) {
    Uses uses;
    Use use{.run = pipeline.outline, .pipeline = pipeline.config->settings.name};
    for (const auto& output : pipeline.config->outputs) {
        use.output = output;
        uses.push_back(use);
        use.earlier.push_back(output);
    }
    return uses;
}

Uses uses_of(const std::vector<PreparedPipeline>& pipelines) {
    Uses uses;
    for (const auto& pipeline : pipelines)
        for (auto& use : uses_of(pipeline)) uses.push_back(std::move(use));
    return uses;
}

}  // namespace spectrad
