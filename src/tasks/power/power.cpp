#include <csignal>

#include "config/tree.h"
#include "core/units.h"
#include "service/process_exit.h"
#include "sinks/logs/log_output.h"
#include "tasks/power/device.h"
#include "tasks/power/session.h"

namespace spectrad::power {
namespace {

using config::list, config::map, config::Node, config::scalar;

/// The output is never made.
Node config_tree(const Request& request, const Schedule& schedule) {
    std::vector compute{scalar("backend", name_in(backend_names, request.backend))};
    if (!request.gpu.empty()) compute.push_back(scalar("device", request.gpu));
    auto source = source_keys(request, schedule.hop_samples);
    source.push_back(scalar("sample_rate", schedule.rate_hz));
    auto ranges = list("ranges", {});
    for (const auto& range : schedule.ranges)
        ranges.children.push_back(
            map("", {scalar("start", range.start_hz), scalar("stop", range.stop_hz)}));
    const double pass_s = request.interval_s / static_cast<double>(schedule.passes);
    const std::vector pipeline{
        scalar("name", "power"),
        map("source", source),
        map("fft", {scalar("bin_width", schedule.fft_bin_hz),
                    scalar("window", name_of(request.window)), scalar("overlap", 0)}),
        map("spectrum", {list("traces", {scalar("", name_of(request.trace))})}),
        map("sweep", {ranges, scalar("crop", request.crop), scalar("interval", pass_s)}),
        list("outputs", {map("", {scalar("type", "csv"), scalar("path", "-")})})};
    return map("", {map("compute", compute), list("pipelines", {map("", pipeline)})});
}

void require_own_outputs(const config::Config& config, const Request& request) {
    const auto& pipeline = config.pipelines.front();
    const auto& sweep = pipeline.settings.sweep;
    const auto* const log = pipeline.outputs.size() == 1
                                ? dynamic_cast<const LogOutput*>(pipeline.outputs.front().get())
                                : nullptr;
    if (config.pipelines.size() == 1 && !config.control && !config.http_address && log &&
        log->settings() == LogSettings{.path = "-", .trace = request.trace} &&
        !pipeline.settings.detect && pipeline.settings.alarms.empty() && sweep &&
        sweep->ranges.size() == request.bands.size())
        return;
    throw InputError{
        "--set cannot change the outputs, traces or number of ranges, nor add pipelines, 'detect', "
        "'alarms', 'http' or 'control'; those are for spectrad run"};
}

}  // namespace

void run(const Request& request) {
    exit_on_signals();
    std::signal(SIGPIPE, SIG_IGN);
    log::never_wait();
    const auto schedule = schedule_for(request, only_rates_hz(request));
    auto tree = config_tree(request, schedule);
    config::set_origin(tree, {std::make_shared<std::string>("spectrad power")});
    const auto config = config::interpret(std::move(tree), {}, request.overrides);
    require_own_outputs(config, request);
    auto prepared = std::move(prepare(config).front());
    for (const auto& warning : prepared.warnings) log::warning("{}", warning);
    if (const auto& sweep = prepared.plan.sweep)
        log::info("{} hop(s) at {}; bins of {}; a sweep every {} s, of {} pass(es)",
                  sweep->hops.size(), format_si(schedule.rate_hz, "S/s"),
                  format_si(schedule.joined_bin_hz.value_or(schedule.fft_bin_hz), "Hz"),
                  request.interval_s, schedule.passes);
    run_session(std::move(prepared), config.compute, request, schedule);
}

}  // namespace spectrad::power
