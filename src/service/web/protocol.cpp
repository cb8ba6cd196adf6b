#include "service/web/protocol.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/errors.h"
#include "formats/wire.h"
#include "views/page/assets.h"

namespace spectrad::web {
namespace {

using Json = nlohmann::ordered_json;

std::string text_of(const Json& json) {
    return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

double seconds_of(std::int64_t time_ns) { return static_cast<double>(time_ns) * 1e-9; }

Trace trace_named(const std::string& name) {
    for (const auto& known : trace_names)
        if (known.name == name) return known.value;
    throw InputError{"'trace' must be mean, max or min"};
}

Window window_in(const Json& json) {
    Window window;
    window.from_hz = json.value("from_hz", window.from_hz);
    window.to_hz = json.value("to_hz", window.to_hz);
    if (window.from_hz >= window.to_hz) throw InputError{"'from_hz' must be below 'to_hz'"};
    window.columns = static_cast<std::size_t>(
        std::clamp<double>(json.at("columns"), Window::least_columns, Window::most_columns));
    return window;
}

/// A status lists them in the order of the settings.
void add_spans(Json& entries, const auto& settings) {
    for (std::size_t index = 0; index < std::min(entries.size(), settings.size()); ++index) {
        const std::optional<FrequencyRange> span = settings[index].span;
        if (!span) continue;
        entries[index]["low_hz"] = span->start_hz;
        entries[index]["high_hz"] = span->stop_hz;
    }
}

Json pipeline_entry(const PipelineReport& report, const Feed& feed) {
    auto entry = json_of(report.identity, report.status, true);
    entry["swept"] = feed.settings.sweep.has_value();
    if (entry.contains("channels") && feed.settings.detect)
        add_spans(entry["channels"], feed.settings.detect->channels);
    if (entry.contains("alarms")) add_spans(entry["alarms"], feed.settings.alarms);
    for (const auto trace : feed.settings.spectrum.traces)
        entry["traces"].push_back(name_of(trace));
    return entry;
}

}  // namespace

View parse_view(std::string_view text) {
    try {
        const auto json = Json::parse(text);
        View view{json.at("pipeline"), trace_named(json.at("trace")), window_in(json)};
        if (const auto row = json.value("paused_on", Json{}); row.is_number_unsigned())
            view.paused_on = row.get<std::uint64_t>();
        return view;
    } catch (const Json::exception&) {
        throw InputError{"a view is JSON with 'pipeline', 'trace' and 'columns'"};
    }
}

std::string row_message(const Identity& identity, Trace trace, const Frame& frame,
                        const Window& window) {
    const auto reduction = reduce(frame, window);
    Json header{
        {"pipeline", identity.pipeline},    {"run", identity.run},
        {"trace", name_of(trace)},          {"sequence", frame.sequence},
        {"spectra", frame.spectra},         {"time_s", seconds_of(frame.time_ns)},
        {"period_s", frame.period_s},       {"age_s", seconds_in(SteadyClock::now() - frame.begun)},
        {"follows_gap", frame.follows_gap}, {"swept", frame.swept},
        {"unit", frame.axis.unit},          {"rbw_hz", frame.axis.rbw_hz}};
    for (const auto& band : frame.bands)
        header["bands"].push_back(
            Json::array({band.grid().start_hz, band.grid().step_hz, band.grid().bins}));
    for (const auto& [band, first_bin, cell_bins, cells] : reduction.strips)
        header["strips"].push_back(Json::array({band, first_bin, cell_bins, cells}));
    if (const auto& peak = reduction.peak) header["peak"] = {{"hz", peak->hz}, {"db", peak->db}};

    auto text = text_of(header);
    text.resize(text.size() + text.size() % 2, ' ');  // Aligns the levels.
    const auto length = static_cast<std::uint32_t>(text.size());
    std::string message{reinterpret_cast<const char*>(&length), sizeof length};
    message += text;
    message.append(reinterpret_cast<const char*>(reduction.centibels.data()),
                   std::span{reduction.centibels}.size_bytes());
    return message;
}

std::string status_message(const DaemonReport& report, const Feeds& feeds) {
    auto pipelines = Json::array();
    for (const auto& pipeline : report.pipelines)
        if (const auto feed = feeds.find(pipeline.identity.pipeline))
            pipelines.push_back(pipeline_entry(pipeline, *feed));
    return text_of({{"type", "status"},
                    {"edition", page_edition()},
                    {"node", report.node},
                    {"pipelines", std::move(pipelines)}});
}

std::string signals_message(const Feed& feed) {
    auto signals = Json::array();
    for (const auto& signal : feed.signals.signals())
        signals.push_back(
            Json::array({signal.id, seconds_of(signal.time_ns), signal.duration_s, signal.center_hz,
                         signal.bandwidth_hz, signal.peak_db, !signal.ended, signal.intermittent}));
    return text_of({{"type", "signals"},
                    {"pipeline", feed.identity.pipeline},
                    {"run", feed.identity.run},
                    {"signals", std::move(signals)}});
}

}  // namespace spectrad::web
