#include "service/web/protocol.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/errors.h"
#include "formats/wire.h"
#include "observers/band_power.h"
#include "views/page/assets.h"
#include "views/page/measuring.h"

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

/// Of a pair of numbers, if there is one under that key.
std::optional<FrequencyRange> range_in(const Json& json, const char* key) {
    if (!json.contains(key)) return std::nullopt;
    const FrequencyRange range{json.at(key).at(0), json.at(key).at(1)};
    if (range.span_hz() <= 0) throw InputError{"a range must have its lower end first"};
    return range;
}

std::optional<history::TimeSpan> time_in(const Json& json) {
    // So that the nanoseconds between any two can be counted.
    const auto ns_of = [](double s) { return std::llround(std::clamp(s, -1e8, 9e9) * 1e9); };
    const auto range = range_in(json, "time");
    if (!range) return std::nullopt;
    return history::TimeSpan{ns_of(range->start_hz), ns_of(range->stop_hz)};
}

std::optional<std::uint64_t> count_in(const Json& json, const char* key) {
    if (!json.contains(key) || !json.at(key).is_number_unsigned()) return std::nullopt;
    return json.at(key).get<std::uint64_t>();
}

View::ListQuestion list_question_in(const Json& json) {
    View::ListQuestion list{count_in(json, "id").value_or(0),
                            {.time = time_in(json).value_or(history::TimeSpan{}),
                             .band = range_in(json, "band"),
                             .least_s = json.value("least_s", 0.0)}};
    for (const auto& kind : json.at("kinds")) list.filter.kinds.push_back(kind.get<std::string>());
    if (json.contains("least_db")) list.filter.least_db = json.at("least_db").get<double>();
    list.most = static_cast<std::size_t>(
        std::clamp<double>(json.at("most"), 1, View::ListQuestion::longest));
    return list;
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
    entry["period_s"] = feed.settings.sweep ? feed.settings.sweep->interval_s.value_or(0)
                                            : feed.settings.spectrum.interval_s;
    entry["has_history"] = history_of(report.status).has_value();
    if (entry.contains("channels") && feed.settings.detect)
        add_spans(entry["channels"], feed.settings.detect->channels);
    if (entry.contains("alarms")) add_spans(entry["alarms"], feed.settings.alarms);
    for (const auto trace : feed.settings.spectrum.traces)
        entry["traces"].push_back(name_of(trace));
    return entry;
}

Json or_null(const std::optional<double>& value) { return value ? Json(*value) : Json{}; }

Json entry_fields(const history::Entry& entry) {
    // Where a clip lies is the daemon's business.
    const auto name =
        entry.kind == "clip" ? entry.name.substr(entry.name.rfind('/') + 1) : entry.name;
    return Json::array({entry.kind, seconds_of(entry.time.from_ns), seconds_of(entry.time.to_ns),
                        entry.open, entry.band ? Json(entry.band->start_hz) : Json{},
                        entry.band ? Json(entry.band->stop_hz) : Json{}, or_null(entry.level_db),
                        entry.unit, name, entry.intermittent});
}

void add_cells(Json& header, std::span<const Grid> bands, std::span<const Strip> strips) {
    for (const auto& [start_hz, step_hz, bins] : bands)
        header["bands"].push_back(Json::array({start_hz, step_hz, bins}));
    for (const auto& [band, first_bin, cell_bins, cells] : strips)
        header["strips"].push_back(Json::array({band, first_bin, cell_bins, cells}));
}

Json peak_fields(const std::optional<Peak>& peak) {
    return peak ? Json{{"hz", peak->hz}, {"db", peak->db}} : Json{};
}

void append(std::string& bytes, std::span<const std::int16_t> centibels) {
    bytes.append(reinterpret_cast<const char*>(centibels.data()), centibels.size_bytes());
}

std::string binary_message(const Json& header, const std::string& levels = {}) {
    auto text = text_of(header);
    text.resize(text.size() + text.size() % 2, ' ');  // Aligns the levels.
    const auto length = static_cast<std::uint32_t>(text.size());
    return std::string{reinterpret_cast<const char*>(&length), sizeof length} + text + levels;
}

/// The entries, and then the message that ends an answer.
void finish_answer(std::deque<std::string>& messages, std::uint64_t id, const Recollection& found,
                   bool cut_short) {
    constexpr std::size_t entries_in_a_piece = 150;
    for (std::span rest{found.entries}; !rest.empty();) {
        const auto count = std::min(rest.size(), entries_in_a_piece);
        Json piece{{"type", "answer"}, {"id", id}};
        for (const auto& entry : rest.first(count)) piece["entries"].push_back(entry_fields(entry));
        messages.push_back(binary_message(piece));
        rest = rest.subspan(count);
    }
    Json last{{"type", "answer"},       {"id", id},
              {"done", true},           {"has_more", found.has_more},
              {"cut_short", cut_short}, {"problem", found.problem}};
    if (const auto& extent = found.extent)
        last["extent"] = Json::array({seconds_of(extent->from_ns), seconds_of(extent->to_ns)});
    messages.push_back(binary_message(last));
}

}  // namespace

View parse_view(std::string_view text) {
    try {
        const auto json = Json::parse(text);
        View view{json.at("pipeline"),
                  trace_named(json.at("trace")),
                  window_in(json),
                  {count_in(json, "paused_on"), count_in(json, "hold").value_or(0),
                   count_in(json, "store").value_or(0)},
                  count_in(json, "over").value_or(0) != 0,
                  range_in(json, "band")};
        if (json.contains("past")) {
            const auto& past = json.at("past");
            view.past = {count_in(past, "id").value_or(0), time_in(past).value_or(view.past.time),
                         past.value("line_s", 1.0)};
        }
        if (json.contains("list")) view.list = list_question_in(json.at("list"));
        return view;
    } catch (const Json::exception&) {
        throw InputError{"a view is JSON with 'pipeline', 'trace' and 'columns'"};
    }
}

std::optional<std::filesystem::path> history_of(const Status& status) {
    for (const auto& output : status.outputs)
        if (output.kind == "history") return output.label.value;
    return std::nullopt;
}

std::string row_message(const View& view, const Frame& frame, const Desk& desk) {
    const auto& axis = frame.axis;
    const auto* stored = desk.stored().get();
    if (stored && !is_comparable(frame.bands, axis.unit, axis.rbw_hz, *stored)) stored = nullptr;
    const auto* const reference = view.over ? stored : nullptr;
    const auto* const hold = desk.hold_for(frame);

    const auto reduction = reference ? reduce(over(frame.bands, *reference), view.window)
                                     : reduce(frame.bands, view.window);
    std::string levels;
    append(levels, reduction.centibels);
    if (hold && reference)
        append(levels, centibels_of(over(hold->bands, *reference), reduction.strips));
    else if (hold)
        append(levels, centibels_of(hold->bands, reduction.strips));
    if (stored && !reference) append(levels, centibels_of(stored->bands, reduction.strips));

    Json header{{"type", "row"},
                {"pipeline", view.pipeline},
                {"run", frame.run},
                {"trace", name_of(view.trace)},
                {"sequence", frame.sequence},
                {"spectra", frame.spectra},
                {"time_s", seconds_of(frame.time_ns)},
                {"length_s", frame.length_s},
                {"period_s", frame.period_s},
                {"age_s", seconds_in(SteadyClock::now() - frame.begun)},
                {"follows_gap", frame.follows_gap},
                {"swept", frame.swept},
                {"unit", axis.unit},
                {"rbw_hz", axis.rbw_hz},
                {"peak", peak_fields(reduction.peak)}};
    std::vector<Grid> grids;
    for (const auto& band : frame.bands) grids.push_back(band.grid());
    add_cells(header, grids, reduction.strips);
    if (view.wishes.hold != 0) {
        header["hold"] = view.wishes.hold;
        header["has_hold"] = hold != nullptr;
    }
    if (view.wishes.store != 0) {
        header["store"] = view.wishes.store;
        header["stored_as"] = reference       ? "over"
                              : stored        ? "shown"
                              : desk.stored() ? "unlike"
                                              : "lost";
    }
    if (const auto& band = view.band) {
        const auto power = power_in(frame.true_mean(), axis.unit, axis.rbw_hz, *band);
        header["band"] = Json::array({band->start_hz, band->stop_hz});
        header["power_db"] = power ? Json(decibels_of(*power)) : Json{};
    }
    return binary_message(header, levels);
}

std::deque<std::string> past_messages(std::uint64_t id, const Picture& picture,
                                      const Recollection& found) {
    constexpr std::size_t bytes_in_a_piece = 24 << 10, bytes_of_a_line = 100;
    std::deque<std::string> messages;
    Json first{{"type", "answer"}, {"id", id}};
    for (const auto& shape : picture.shapes()) {
        Json fields{{"unit", shape.unit},
                    {"rbw_hz", shape.rbw_hz},
                    {"period_s", shape.period_s},
                    {"swept", shape.swept},
                    {"over", shape.is_over}};
        add_cells(fields, shape.bands, shape.strips);
        first["shapes"].push_back(std::move(fields));
    }
    messages.push_back(binary_message(first));
    for (std::span rest{picture.lines()}; !rest.empty();) {
        Json piece{{"type", "answer"}, {"id", id}};
        std::string levels;
        for (std::size_t bytes = 0; !rest.empty() && bytes < bytes_in_a_piece;
             rest = rest.subspan(1)) {
            const auto& line = rest.front();
            piece["lines"].push_back(Json::array(
                {line.shape, seconds_of(line.time.from_ns), seconds_of(line.time.to_ns),
                 line.observed_s, peak_fields(line.peak), line.measured_s,
                 line.measured_s > 0 ? Json(decibels_of(line.energy / line.measured_s)) : Json{}}));
            append(levels, line.centibels);
            bytes += bytes_of_a_line + std::span{line.centibels}.size_bytes();
        }
        messages.push_back(binary_message(piece, levels));
    }
    finish_answer(messages, id, found, picture.is_cut_short());
    return messages;
}

std::deque<std::string> list_messages(std::uint64_t id, const Recollection& found) {
    std::deque<std::string> messages;
    finish_answer(messages, id, found, false);
    return messages;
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

std::string news_message(const Feed& feed) {
    constexpr std::size_t most_ended = 48;
    auto open = Json::array(), ended = Json::array();
    for (const auto& entry : feed.events.open()) open.push_back(entry_fields(entry));
    for (const auto& entry : feed.recent->entries(most_ended))
        ended.push_back(entry_fields(*entry));
    return text_of({{"type", "news"},
                    {"pipeline", feed.identity.pipeline},
                    {"open", std::move(open)},
                    {"ended", std::move(ended)}});
}

}  // namespace spectrad::web
