#include "service/metrics.h"

#include <fmt/core.h>

#include <utility>

#include "core/text.h"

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
        text += fmt::format("{} {}\n", labels.size() > 0 ? "}" : "", number);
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

void add_figures(Exposition& out, const std::vector<PipelineReport>& pipelines) {
    const auto add = [&](std::string_view name, std::string_view help, auto figure) {
        out.metric(name, help);
        for (const auto& each : pipelines)
            out.value({{"pipeline", each.identity.pipeline}},
                      static_cast<double>(figure(each.snapshot)));
    };
    using Of = const Snapshot&;
    add("samples_in_total", "Samples that were used or discarded.",
        [](Of s) { return s.status.samples_used + s.status.samples_discarded; });
    add("samples_lost_total", "Samples lost by the source, or dropped for lack of room.",
        [](Of s) { return s.status.samples_lost; });
    add("samples_discarded_total", "Samples that filled no frame, or fell in settling time.",
        [](Of s) { return s.status.samples_discarded; });
    add("spectra_total", "Spectra published.", [](Of s) { return s.status.spectra; });
    add("spectra_withheld_total", "Spectra withheld for NaN or infinite input.",
        [](Of s) { return s.status.spectra_withheld; });
    add("failovers_total", "Times that the CPU took over from the GPU.",
        [](Of s) { return s.failovers; });
    add("gpu_read_bytes_total", "Bytes of samples and results that the CPU read from GPU memory.",
        [](Of s) { return s.gpu_bytes_read; });
    add("reconnects_total", "Times that a live source came back.",
        [](Of s) { return s.reconnects; });
    add("load_ratio", "Compute time over signal time, in the last second.",
        [](Of s) { return s.status.load; });
    add("clipped_ratio", "The share of samples that were clipped, in the last second.",
        [](Of s) { return s.status.clipped_fraction; });
    add("center_frequency_hertz", "The centre frequency.", [](Of s) { return s.center_hz; });
    add("sample_rate_hertz", "The sample rate.", [](Of s) { return s.sample_rate_hz; });
    add("gpu_fallback", "1 if a GPU was wanted and none is in use.",
        [](Of s) { return s.status.fallback_reason.has_value(); });
    add("stalled", "1 if the pipeline is running but makes no progress.",
        [](Of s) { return s.stalled; });
    add("data_problem", "1 while spectra are wrong or missing, though the source is there.",
        [](Of s) { return s.data_problem.has_value(); });
    add("healthy", "0 while the pipeline's spectra are wrong, missing or not being stored.",
        [](Of s) { return !problem_of(s); });
}

void add_names(Exposition& out, const std::vector<PipelineReport>& pipelines) {
    out.metric("state", "1 for the pipeline's state, and 0 for the others.");
    for (const auto& [identity, snapshot] : pipelines)
        for (const auto& state : state_names)
            out.value({{"pipeline", identity.pipeline}, {"state", state.name}},
                      snapshot.status.state == state.value);
    out.metric("backend_info", "What computes the pipeline's spectra.");
    for (const auto& [identity, snapshot] : pipelines)
        if (snapshot.has_engine)
            out.value({{"pipeline", identity.pipeline},
                       {"backend", snapshot.status.backend},
                       {"device", snapshot.status.device}},
                      1);
}

void add_signals(Exposition& out, const std::vector<PipelineReport>& pipelines) {
    const auto add = [&](std::string_view name, std::string_view help, auto figure) {
        out.metric(name, help);
        for (const auto& [identity, snapshot] : pipelines)
            if (const auto& detection = snapshot.status.detection)
                out.value({{"pipeline", identity.pipeline}},
                          static_cast<double>((*detection).*figure));
    };
    add("signals_total", "Signals that have ended.", &DetectionStatus::signals);
    add("signals_open", "Signals that are on the air.", &DetectionStatus::signals_open);
    add("signals_dropped_total", "Signals that found no room among the open ones.",
        &DetectionStatus::signals_dropped);
}

void add_channels(Exposition& out, const std::vector<PipelineReport>& pipelines) {
    const auto for_each_channel = [&](auto action) {
        for (const auto& [identity, snapshot] : pipelines)
            if (const auto& detection = snapshot.status.detection)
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
}

void add_logs(Exposition& out, const std::vector<PipelineReport>& pipelines) {
    const auto add = [&](std::string_view name, std::string_view help, auto figure) {
        out.metric(name, help);
        for (const auto& [identity, snapshot] : pipelines)
            for (const auto& log : snapshot.status.logs)
                out.value({{"pipeline", identity.pipeline}, {"path", log.path}},
                          static_cast<double>(figure(log)));
    };
    using Of = const LogStatus&;
    add("log_records_written_total", "Records that a log has written.",
        [](Of log) { return log.records_written; });
    add("log_records_dropped_total", "Records that a log could not write, or dropped as suspect.",
        [](Of log) { return log.records_dropped; });
    add("log_failing", "1 while a log cannot write.",
        [](Of log) { return log.problem.has_value(); });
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
    add_figures(out, report.pipelines);
    add_names(out, report.pipelines);
    add_signals(out, report.pipelines);
    add_channels(out, report.pipelines);
    add_logs(out, report.pipelines);
    add_sensors(out, sensors);
    return out.text;
}

}  // namespace spectrad
