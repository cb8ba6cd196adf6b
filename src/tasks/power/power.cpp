#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <csignal>

#include "analysis/plan.h"
#include "core/units.h"
#include "service/process_exit.h"
#include "sinks/logs/log_output.h"
#include "tasks/power/device.h"
#include "tasks/power/session.h"

namespace spectrad::power {
namespace {

constexpr std::string_view config_name = "spectrad power";

/// A pipeline's range includes its stop, whereas a row ends one bin before its `hz_high`.
std::vector<FrequencyRange> swept_ranges(const Request& request, const Resolution& resolution) {
    const double bin_hz = resolution.fft_bin_hz;
    std::vector<FrequencyRange> ranges;
    ranges.reserve(request.bands.size());
    for (const auto& band : request.bands) {
        const double stop_hz =
            resolution.joined_bin_hz
                ? std::max(band.upper_hz, band.lower_hz + *resolution.joined_bin_hz)
                : band.upper_hz - 1.5 * bin_hz;
        ranges.push_back({band.lower_hz, std::max(stop_hz, band.lower_hz + bin_hz / 2)});
    }
    return ranges;
}

double hops_in_pass(const Request& request, const Resolution& resolution) {
    const auto size = fft_size_for({.bin_width_hz = resolution.fft_bin_hz}, resolution.rate_hz);
    const Axis axis{.sample_rate_hz = resolution.rate_hz,
                    .step_hz = resolution.rate_hz / size,
                    .fft_size = size};
    const SweepSettings sweep{swept_ranges(request, resolution), request.crop};
    return static_cast<double>(plan_sweep(sweep, {}, axis, std::nullopt).hops.size());
}

/// Without `-r`, a radio that has only certain rates gets the least that is no lower than a
/// stick's.
Resolution resolution_for(Request request) {
    const auto usual = choose_resolution(request);
    const auto rates_hz = request.rate_hz ? std::vector<double>{} : only_rates_hz(request);
    if (rates_hz.empty()) return usual;
    const auto enough = std::ranges::lower_bound(rates_hz, usual.rate_hz);
    request.rate_hz = enough == rates_hz.end() ? rates_hz.back() : *enough;
    return choose_resolution(request);
}

/// A long interval is split into passes of about a second a hop. So each frequency is heard all
/// through it, as with rtl_power, and a signal need not wait for its end.
std::uint64_t passes_in_interval(const Request& request, const Resolution& resolution) {
    const double pass_s =
        hops_in_pass(request, resolution) * std::max(1.0, 4 / resolution.fft_bin_hz);
    return static_cast<std::uint64_t>(std::max(1.0, request.interval_s / pass_s));
}

std::string compute_keys(const Request& request) {
    return fmt::format(
        "backend: {}{}", name_in(backend_names, request.backend),
        request.gpu.empty() ? "" : ", device: " + yaml_text("--device", request.gpu));
}

/// The output is never made.
std::string config_text(const IntervalOutput::Settings& settings) {
    const auto& [request, resolution, trace, passes] = settings;
    std::vector<std::string> ranges;
    ranges.reserve(request.bands.size());
    for (const auto& range : swept_ranges(request, resolution))
        ranges.push_back(fmt::format("{{start: {}, stop: {}}}", range.start_hz, range.stop_hz));
    const double pass_s = request.interval_s / static_cast<double>(passes);
    const double hops = hops_in_pass(request, resolution);
    const double hop_samples = hops > 1 ? pass_s / hops * resolution.rate_hz : HUGE_VAL;
    return fmt::format(
        "{{compute: {{{}}}, pipelines: [{{name: power, source: {{{}, sample_rate: {}}}, "
        "fft: {{bin_width: {}, window: {}, overlap: 0}}, spectrum: {{traces: [{}]}}, "
        "sweep: {{ranges: [{}], crop: {}, interval: {}}}, outputs: [{{type: csv, path: '-'}}]}}]}}",
        compute_keys(request), source_keys(request, hop_samples), resolution.rate_hz,
        resolution.fft_bin_hz, name_of(request.window), name_of(trace), fmt::join(ranges, ", "),
        request.crop, pass_s);
}

void require_own_outputs(const config::Config& config, const IntervalOutput::Settings& settings) {
    const auto& pipeline = config.pipelines.front();
    const auto& sweep = pipeline.settings.sweep;
    const auto* const log = pipeline.outputs.size() == 1
                                ? dynamic_cast<const LogOutput*>(pipeline.outputs.front().get())
                                : nullptr;
    if (config.pipelines.size() == 1 && !config.control && !config.http_address && log &&
        log->settings() == LogSettings{.path = "-", .trace = settings.trace} &&
        !pipeline.settings.detect && sweep && sweep->ranges.size() == settings.request.bands.size())
        return;
    throw InputError{
        "--set cannot change the outputs, traces or number of ranges, nor add pipelines, 'detect', "
        "'http' or 'control'; those are for spectrad run"};
}

void report(const SweepPlan& plan, const IntervalOutput::Settings& settings) {
    const auto& [request, resolution, trace, passes] = settings;
    log::info("{} hop(s) at {}; bins of {}; a sweep every {} s, of {} pass(es)", plan.hops.size(),
              format_si(resolution.rate_hz, "S/s"),
              format_si(resolution.joined_bin_hz.value_or(resolution.fft_bin_hz), "Hz"),
              request.interval_s, passes);
    const auto [least, most] = std::ranges::minmax(request.bands, {}, &Band::widest_bin_hz);
    if (least.widest_bin_hz != most.widest_bin_hz)
        log::info("all ranges get the narrowest bins that any -f asks for");
}

[[noreturn]] void sweep(const Request& request) {
    exit_on_signals();
    std::signal(SIGPIPE, SIG_IGN);
    const auto resolution = resolution_for(request);
    const IntervalOutput::Settings settings{request, resolution, request.trace,
                                            passes_in_interval(request, resolution)};
    const auto config = config::parse(config_text(settings), config_name, request.overrides);
    require_own_outputs(config, settings);
    auto prepared = std::move(prepare(config).front());
    for (const auto& warning : prepared.warnings) log::warning("{}", warning);
    if (prepared.plan.sweep) report(*prepared.plan.sweep, settings);
    run_session(std::move(prepared), config.compute, settings,
                std::make_shared<SurveyFile>(request.file));
}

}  // namespace

/// The user wrote no config, so its line number would only puzzle.
void run(const Request& request) {
    try {
        sweep(request);
    } catch (const InputError& error) {
        std::string_view cause = error.what();
        const auto origin = fmt::format("{}:1: ", config_name);
        if (cause.starts_with(origin)) cause.remove_prefix(origin.size());
        throw InputError{std::string{cause}};
    }
}

}  // namespace spectrad::power
