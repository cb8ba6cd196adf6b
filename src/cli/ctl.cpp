#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/curve_arguments.h"
#include "cli/quantity_flag.h"
#include "cli/standard_output.h"
#include "core/endpoint_address.h"
#include "core/log.h"
#include "core/text.h"
#include "service/control_client.h"

namespace spectrad::cli {
namespace {

using Json = nlohmann::ordered_json;

struct CtlArguments {
    std::string action, endpoint, instance, pipeline, frequency, gain, last, timeout = "60s";
    bool json = false;
    CurveArguments curve;
};

std::string endpoint_of(const CtlArguments& given) {
    if (!given.endpoint.empty() && !given.instance.empty())
        throw InputError{"give --endpoint or --instance, not both"};
    const auto usual = fmt::format("ipc:///run/spectrad{}{}/control",
                                   given.instance.empty() ? "" : "-", given.instance);
    return checked_endpoint(given.endpoint.empty() ? usual : given.endpoint, EndpointRole::connect);
}

Json request_of(const CtlArguments& given) {
    Json request{{"version", 1}, {"command", given.action}};
    const bool changes = !given.frequency.empty() || !given.gain.empty();
    if (given.action == "capture") {
        if (changes) throw InputError{"--frequency and --gain are for 'tune'"};
        if (!given.pipeline.empty()) request["pipeline"] = printable(given.pipeline);
        if (!given.last.empty())
            request["last_s"] = quantity_of("--last", given.last, Quantity::duration);
        return request;
    }
    if (!given.last.empty()) throw InputError{"--last is for 'capture'"};
    if (given.action == "status" || given.action == "reload") {
        if (changes || !given.pipeline.empty())
            throw InputError{"--pipeline, --frequency and --gain are for 'tune'"};
        return request;
    }
    if (given.action != "tune")
        throw InputError{"unknown action '" + given.action +
                         "'; there are status, tune, capture and reload"};
    if (!changes) throw InputError{"'tune' needs --frequency, --gain or both"};
    if (!given.pipeline.empty()) request["pipeline"] = printable(given.pipeline);
    if (!given.frequency.empty())
        request["center_hz"] = quantity_of("--frequency", given.frequency, Quantity::frequency);
    if (lower_case(given.gain) == "auto")
        request["gain"] = "auto";
    else if (!given.gain.empty())
        request["gain"] = quantity_of("--gain", given.gain, Quantity::decibels);
    return request;
}

Json ask(const CtlArguments& given) {
    const auto request = request_of(given).dump();
    const auto endpoint = endpoint_of(given);
    const double timeout_s = quantity_of("--timeout", given.timeout, Quantity::duration);
    if (timeout_s < 1e-3 || timeout_s > 86'400)
        throw InputError{"--timeout must be from 1 ms to 24 h"};
    return ask_daemon(endpoint, given.curve.read(), request, timeout_s);
}

std::string words(const Json& value) {
    return printable(value.is_string() ? value.get<std::string>() : value.dump());
}

std::string describe_gain(const Json& gain) {
    return gain.is_null() ? "" : ", gain " + words(gain) + (gain.is_number() ? " dB" : "");
}

std::string describe_channel(const Json& channel, const Json& unit) {
    const auto name = words(channel.at("name"));
    const auto &power = channel.at("power_db"), &occupancy = channel.at("occupancy");
    if (power.is_null() || occupancy.is_null()) return name + ": not observed";
    const auto duty = channel.value("duty_cycle", Json());
    return fmt::format(
        "{}: {:.1f} {}, {:.1f}% occupied{}", name, power.get<double>(), words(unit),
        100 * occupancy.get<double>(),
        duty.is_null() ? "" : fmt::format(", duty cycle {:.2f}%", 100 * duty.get<double>()));
}

std::string describe_level(const Json& level, const Json& unit) {
    return level.is_null() ? "not observed"
                           : fmt::format("{:.1f} {}", level.get<double>(), words(unit));
}

std::string describe_alarm(const Json& alarm) {
    const auto& raised = alarm.at("raised");
    return fmt::format("{}: {}, {}", words(alarm.at("name")),
                       raised.is_null()     ? "unknown"
                       : raised.get<bool>() ? "RAISED"
                                            : "cleared",
                       describe_level(alarm.at("level_db"), alarm.at("unit")));
}

std::string with_problem(const std::string& text, const Json& output) {
    const auto& problem = output.at("problem");
    return problem.is_null() ? text : text + "; " + words(problem);
}

std::string describe_broker(const Json& broker) {
    return with_problem(
        fmt::format("{}: {} event(s) sent, {} waiting, {} dropped", words(broker.at("url")),
                    words(broker.at("events_sent")), words(broker.at("events_waiting")),
                    words(broker.at("events_dropped"))),
        broker);
}

std::string describe_command(const Json& command) {
    return with_problem(
        fmt::format("{}: {} succeeded, {} failed, {} waiting, {} dropped",
                    words(command.at("program")), words(command.at("succeeded")),
                    words(command.at("failed")), words(command.at("events_waiting")),
                    words(command.at("events_dropped"))),
        command);
}

std::string describe_log(const Json& log) {
    return with_problem(
        fmt::format("{}: {} written, {} dropped", words(log.at("path")),
                    words(log.at("records_written")), words(log.at("records_dropped"))),
        log);
}

std::string describe_clips(const Json& clips) {
    return with_problem(fmt::format("{}: {} written, {} dropped, {} kept", words(clips.at("path")),
                                    words(clips.at("written")), words(clips.at("dropped")),
                                    format_bytes(clips.at("bytes_kept").get<std::uint64_t>())),
                        clips);
}

std::string describe_pipeline(const Json& pipeline) {
    const auto field = [&](const char* key) { return words(pipeline.at(key)); };
    const auto number = [&](const char* key) { return pipeline.at(key).get<double>(); };
    auto text = fmt::format("pipeline {}\n", field("pipeline"));
    const auto row = [&](std::string_view label, const std::string& value) {
        text += fmt::format("  {:<10}{}\n", label, value);
    };
    row("state", field("state") + (pipeline.value("stalled", false) ? ", but stalled" : "") +
                     (pipeline.at("reason").is_null() ? "" : ": " + field("reason")));
    row("tuning", fmt::format("{} at {}{}", format_si(number("center_hz"), "Hz"),
                              format_si(number("sample_rate_hz"), "S/s"),
                              describe_gain(pipeline.value("gain_db", Json()))));
    row("engine", fmt::format("{} on {}, load {:.1f}%", field("backend"), field("device"),
                              100 * number("load")));
    if (!pipeline.at("fallback_reason").is_null()) row("no GPU", field("fallback_reason"));
    row("samples", fmt::format("{} in, {} lost, {} discarded, {:.2f}% clipped", field("samples_in"),
                               field("samples_lost"), field("samples_discarded"),
                               100 * number("clipped_fraction")));
    row("spectra", fmt::format("{} in run {}", field("spectra"), field("run")));
    if (pipeline.contains("signals"))
        row("signals", fmt::format("{} ended, {} open, {} dropped", field("signals"),
                                   field("signals_open"), field("signals_dropped")));
    if (pipeline.contains("noise_floor_db"))
        row("floor",
            describe_level(pipeline.at("noise_floor_db"), pipeline.at("noise_floor_unit")));
    for (const auto& alarm : pipeline.value("alarms", Json::array()))
        row("alarm", describe_alarm(alarm));
    for (const auto& channel : pipeline.value("channels", Json::array()))
        row("channel", describe_channel(channel, pipeline.at("channel_unit")));
    for (const auto& log : pipeline.value("logs", Json::array())) row("log", describe_log(log));
    for (const auto& history : pipeline.value("histories", Json::array()))
        row("history", describe_log(history));
    for (const auto& clips : pipeline.value("clips", Json::array()))
        row("clips", describe_clips(clips));
    for (const auto& broker : pipeline.value("brokers", Json::array()))
        row("broker", describe_broker(broker));
    for (const auto& command : pipeline.value("commands", Json::array()))
        row("command", describe_command(command));
    row("so far",
        fmt::format("{} reconnect(s), {} failover(s)", field("reconnects"), field("failovers")));
    return text;
}

std::string describe_status(const Json& reply) {
    auto text = fmt::format("spectrad {} on {} is {}healthy\n", words(reply.at("spectrad")),
                            words(reply.at("node")), reply.value("healthy", false) ? "" : "not ");
    if (const auto& error = reply.at("reload_error"); !error.is_null())
        text += fmt::format("the last reload was refused: {}\n", words(error));
    for (const auto& pipeline : reply.at("pipelines")) text += describe_pipeline(pipeline);
    return text;
}

std::string describe_tuning(const Json& reply) {
    for (const auto& warning : reply.at("warnings")) log::warning("{}", words(warning));
    return fmt::format(
        "{}: {}{}{}\n", words(reply.at("pipeline")),
        format_si(reply.at("center_hz").get<double>(), "Hz"), describe_gain(reply.at("gain")),
        reply.value("confirmed", false) ? "" : " (as requested; this radio confirms nothing)");
}

std::string describe_reload(const Json& reply) {
    std::string text;
    for (const char* change : {"kept", "restarted", "started", "stopped"})
        for (const auto& name : reply.at(change))
            text += fmt::format("{} {}\n", change, words(name));
    return text;
}

/// Paths alone, so that a script can pass them on.
std::string describe_capture(const Json& reply) {
    std::string text;
    for (const auto& clip : reply.at("clips")) text += words(clip.at("path")) + '\n';
    return text;
}

int ctl(const CtlArguments& given) {
    const auto reply = ask(given);
    if (given.json) print(reply.dump() + '\n');
    if (!reply.value("ok", false)) {
        if (reply.value("code", "") == "invalid") throw InputError{reply.value("error", "")};
        throw std::runtime_error{reply.value("error", "")};
    }
    if (!given.json)
        print(given.action == "status"    ? describe_status(reply)
              : given.action == "tune"    ? describe_tuning(reply)
              : given.action == "capture" ? describe_capture(reply)
                                          : describe_reload(reply));
    return 0;
}

}  // namespace

Command ctl_command() {
    const auto given = std::make_shared<CtlArguments>();
    return {
        "ctl", "Ask a running daemon for its status, or to tune, capture or reload",
        given->curve.declare_after({
            {"ACTION", "status, tune, capture or reload", &given->action, "", true},
            {"--endpoint", "By default ipc:///run/spectrad/control", &given->endpoint, "ADDRESS"},
            {"--instance", "Talk to the unit spectrad@NAME", &given->instance, "NAME"},
            {"--pipeline", "Which to tune or capture, if there are several", &given->pipeline,
             "NAME"},
            {"--frequency", "The centre to tune to, such as 433.92M", &given->frequency, "HZ"},
            {"--gain", "The gain to set, in dB or auto", &given->gain, "DB"},
            {"--last", "How much to capture, such as 2s; by default all", &given->last, "TIME"},
            {"--json", "Print the daemon's reply as it is", &given->json},
            {"--timeout", "How long to wait for it; by default 60s", &given->timeout, "TIME"},
        }),
        [given] { return ctl(*given); }};
}

}  // namespace spectrad::cli
