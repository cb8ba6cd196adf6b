#include "service/metrics.h"

#include <fmt/core.h>

#include <cmath>
#include <map>
#include <utility>

#include "core/text.h"
#include "formats/status_figures.h"

namespace spectrad {
namespace {

class Exposition {
public:
    using Labels = std::initializer_list<std::pair<std::string_view, std::string_view>>;

    /// Begins a metric. Its heading is written with its first value, if it gets one.
    void metric(std::string_view name, std::string_view help) {
        name_ = fmt::format("spectrad_{}", name);
        heading_ = fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help,
                               name.ends_with("_total") ? "counter" : "gauge");
    }

    void value(Labels labels, double number) {
        text += std::exchange(heading_, {}) + name_;
        char separator = '{';
        for (const auto& [label, words] : labels) {
            text += fmt::format("{}{}=\"", std::exchange(separator, ','), label);
            for (const char c : printable(words)) {
                if (c == '"' || c == '\\') text += '\\';
                text += c;
            }
            text += '"';
        }
        text += labels.size() > 0 ? "} " : " ";
        text += std::isnan(number) ? "NaN\n" : fmt::format("{}\n", number);
    }

    std::string text;

private:
    std::string name_, heading_;
};

void add_daemon(Exposition& out, const DaemonReport& report) {
    out.metric("info", "The node's name and the program's version.");
    out.value({{"node", report.node}, {"version", SPECTRAD_VERSION}}, 1);
    out.metric("start_time_seconds", "When the daemon started, since 1970.");
    out.value({}, static_cast<double>(report.start_time_ns) / 1e9);
    out.metric("reloads_total", "Reloads of the config.");
    out.value({{"result", "applied"}}, static_cast<double>(report.reloads));
    out.value({{"result", "refused"}}, static_cast<double>(report.reloads_refused));
    out.metric("last_reload_refused", "1 if the last reload was refused.");
    out.value({}, report.reload_error.has_value());
}

void add_figures(Exposition& out, const DaemonReport& report) {
    for (const auto& figure : status_figures()) {
        if (figure.metric.empty()) continue;
        out.metric(figure.metric, figure.help);
        for (const auto& each : report.pipelines) {
            const auto add = [&]<class Value>(Value value) {
                if constexpr (std::is_arithmetic_v<Value>)
                    out.value({{"pipeline", each.identity.pipeline}}, static_cast<double>(value));
            };
            std::visit(add, figure.of(each.status));
        }
    }
    out.metric("healthy", "0 while the pipeline's spectra are wrong, missing or not being stored.");
    for (const auto& each : report.pipelines)
        out.value({{"pipeline", each.identity.pipeline}}, !report.health_problem(each));
}

void add_names(Exposition& out, const std::vector<PipelineReport>& pipelines) {
    out.metric("state", "1 for the pipeline's state, and 0 for the others.");
    for (const auto& [identity, status] : pipelines)
        for (const auto& state : state_names)
            out.value({{"pipeline", identity.pipeline}, {"state", state.name}},
                      status.state == state.value);
    out.metric("backend_info", "What computes the pipeline's spectra.");
    for (const auto& [identity, status] : pipelines)
        if (status.has_engine)
            out.value({{"pipeline", identity.pipeline},
                       {"backend", status.backend},
                       {"device", status.device}},
                      1);
}

void add_channels(Exposition& out, const std::vector<PipelineReport>& pipelines) {
    const auto for_each_channel = [&](auto action) {
        for (const auto& [identity, status] : pipelines)
            if (const auto& detection = status.findings.detection)
                for (const auto& channel : detection->channels)
                    action(identity.pipeline, detection->power_unit, channel);
    };
    out.metric("channel_power_decibels", "The mean power in a named channel, of late.");
    for_each_channel([&](auto& pipeline, auto unit, const ChannelStatus& channel) {
        if (channel.power_db)
            out.value({{"pipeline", pipeline}, {"channel", channel.name}, {"unit", unit}},
                      *channel.power_db);
    });
    out.metric("channel_occupancy_ratio", "The share of recent time with a signal in a channel.");
    for_each_channel([&](auto& pipeline, auto, const ChannelStatus& channel) {
        if (channel.occupancy)
            out.value({{"pipeline", pipeline}, {"channel", channel.name}}, *channel.occupancy);
    });
    out.metric("channel_duty_cycle_ratio",
               "The share of recent time that a channel was on the air.");
    for_each_channel([&](auto& pipeline, auto, const ChannelStatus& channel) {
        if (channel.duty_cycle)
            out.value({{"pipeline", pipeline}, {"channel", channel.name}}, *channel.duty_cycle);
    });
    out.metric("noise_floor_decibels", "The noise floor in a bin, as the median over the band.");
    for (const auto& [identity, status] : pipelines)
        if (const auto& found = status.findings.detection; found && found->noise_floor_db)
            out.value({{"pipeline", identity.pipeline}, {"unit", found->floor_unit}},
                      *found->noise_floor_db);
}

void add_alarms(Exposition& out, const std::vector<PipelineReport>& pipelines) {
    out.metric("alarm_raised", "1 while an alarm is raised, 0 while it is not, NaN while unknown.");
    for (const auto& [identity, status] : pipelines)
        for (const auto& alarm : status.findings.alarms)
            out.value({{"pipeline", identity.pipeline}, {"alarm", alarm.name}},
                      alarm.raised ? *alarm.raised : NAN);
    out.metric("alarm_level_decibels", "The level that an alarm compares, in the last spectrum.");
    for (const auto& [identity, status] : pipelines)
        for (const auto& alarm : status.findings.alarms)
            if (alarm.level_db)
                out.value(
                    {{"pipeline", identity.pipeline}, {"alarm", alarm.name}, {"unit", alarm.unit}},
                    *alarm.level_db);
}

/// A metric's values must stand together, so each is gathered from all outputs before any is
/// written.
void add_outputs(Exposition& out, const std::vector<PipelineReport>& pipelines) {
    struct Reading {
        std::string_view pipeline;
        const Named<std::string>& label;
        double value;
    };
    std::map<std::pair<std::string, std::string>, std::vector<Reading>>
        metrics;  // By name and help.
    for (const auto& [identity, status] : pipelines) {
        for (const auto& [kind, list, label, figures, problem] : status.outputs) {
            for (const auto& figure : figures)
                metrics[{fmt::format("{}_{}{}", kind, figure.key,
                                     figure.only_rises ? "_total" : ""),
                         std::string{figure.help}}]
                    .push_back({identity.pipeline, label, static_cast<double>(figure.value)});
            metrics[{fmt::format("{}_failing", kind),
                     fmt::format("1 while this {} cannot do its work.", kind)}]
                .push_back({identity.pipeline, label, problem ? 1.0 : 0.0});
        }
    }
    for (const auto& [heading, readings] : metrics) {
        out.metric(heading.first, heading.second);
        for (const auto& [pipeline, label, value] : readings)
            out.value({{"pipeline", pipeline}, {label.name, label.value}}, value);
    }
}

void add_sensors(Exposition& out, const Sensors& sensors) {
    out.metric("temperature_celsius", "The temperature of a thermal zone.");
    for (const auto& each : sensors.temperatures)
        out.value({{"zone", each.zone}, {"type", each.type}}, each.celsius);
    out.metric("gpu_clock_hertz", "The clock that the GPU runs at.");
    for (const auto& each : sensors.gpu_clocks) out.value({{"device", each.device}}, each.hz);
    out.metric("resident_memory_bytes", "The daemon's resident memory.");
    if (sensors.resident_bytes) out.value({}, *sensors.resident_bytes);
}

}  // namespace

std::string metrics_text(const DaemonReport& report, const Sensors& sensors) {
    Exposition out;
    add_daemon(out, report);
    add_figures(out, report);
    add_names(out, report.pipelines);
    add_channels(out, report.pipelines);
    add_alarms(out, report.pipelines);
    add_outputs(out, report.pipelines);
    add_sensors(out, sensors);
    return out.text;
}

}  // namespace spectrad
