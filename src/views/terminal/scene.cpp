#include "views/terminal/scene.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/units.h"

namespace spectrad::watch {
namespace {

constexpr std::size_t most_pipelines = 256, most_traces = 4, most_signals = 256;
/// For the stream in view, besides its newest row; and again for all the others together.
constexpr std::size_t history_bytes = 16 << 20;

template <class Map>
auto neighbour(const Map& map, const typename Map::key_type& key, int step) {
    const auto size = std::ssize(map), place = std::distance(map.begin(), map.find(key));
    return std::next(map.begin(), (place + size + step) % size)->first;
}

void take_signal(Heard& heard, const SignalEvent& signal) {
    auto& signals = heard.signals;
    std::erase_if(signals, [&](const auto& old) { return old.id == signal.id && !old.ended; });
    signals.push_front({signal, heard.at, !signal.ended});
    if (signals.size() <= most_signals) return;
    // Those on the air keep their marks through a flood of short ones, if there is room at all.
    const auto older_half = signals.rbegin() + most_signals / 2;
    const auto over =
        std::find_if(signals.rbegin(), older_half, [](const auto& old) { return !old.on_air; });
    signals.erase(std::prev((over == older_half ? signals.rbegin() : over).base()));
}

/// For those whose end did not reach us.
void close_signals(Heard& heard, SteadyClock::time_point told_by) {
    for (auto& signal : heard.signals)
        if (signal.told_at <= told_by) signal.on_air = false;
}

std::string event_words(const Update& update) {
    if (const auto* retuned = std::get_if<Retuned>(&update.content))
        return "tuned to " + format_si(retuned->center_hz, "Hz");
    if (const auto* step = std::get_if<ClockStep>(&update.content))
        return fmt::format("the daemon's clock moved by {:+.3f} s", step->step_s);
    if (const auto* alarm = std::get_if<AlarmEvent>(&update.content))
        return fmt::format("alarm {} {} at {:.1f} {}", alarm->name,
                           alarm->raised ? "raised" : "cleared", alarm->level_db, alarm->unit);
    if (const auto* change = std::get_if<FloorChange>(&update.content))
        return fmt::format("the noise floor moved by {:+.1f} dB", change->change_db);
    const auto& [kind, reason] = std::get<OtherEvent>(update.content);
    return reason.empty() ? kind : kind + ": " + reason;
}

}  // namespace

void Stream::add(SweepAssembler::Result result, SteadyClock::time_point now, double row_period_s) {
    auto& spectra = result.spectra;
    // Levels in two units cannot share a scale.
    if (spectra.ranges.back().axis.unit != axis.unit) history = {};
    axis = spectra.ranges.back().axis;
    joined_bins = spectra.joined_bins;
    swept = spectra.sweep.has_value();
    std::vector<Curve> curves;
    for (auto& range : spectra.ranges)
        curves.emplace_back(grid_of(range.axis), std::move(range.levels(spectra.traces.front())));
    if (curves.size() == spectra.ranges_due || bands.size() != spectra.ranges_due) {
        bands.clear();
        for (const auto& curve : curves) bands.push_back(curve.grid().edges());
    }
    history.add({std::move(curves), spectra.time_ns, result.after_gap}, now, row_period_s);
    newest_at = now;
}

Heard& Scene::entry_for(const Speaker& speaker) {
    if (pipelines_.empty()) chosen_ = speaker;
    if (pipelines_.size() == most_pipelines && !pipelines_.contains(speaker))
        pipelines_.erase(std::ranges::min_element(pipelines_, {}, [&](const auto& entry) {
            return std::pair{entry.first == chosen_, entry.second.at};
        }));
    return pipelines_[speaker];
}

void Scene::take(Update update, SteadyClock::time_point now) {
    if (std::holds_alternative<std::monostate>(update.content)) return;
    const Speaker speaker{update.identity.node, update.identity.pipeline};
    auto& heard = entry_for(speaker);
    if (!heard.run.empty() && heard.run != update.identity.run) {
        heard.note = {"the pipeline has restarted", now};
        heard.status.reset();
        close_signals(heard, now);
    }
    heard.run = update.identity.run;
    heard.at = now;
    if (auto* part = std::get_if<SpectraPart>(&update.content)) {
        if (!chosen_by_user_ && !stream()) chosen_ = speaker;
        take_spectrum(heard, std::move(*part));
    } else if (const auto* status = std::get_if<HeardStatus>(&update.content)) {
        // A status can be a moment older than the event that came before it.
        if (const auto& found = status->findings.detection; found && found->signals_open == 0)
            close_signals(heard, now - std::chrono::seconds{2});
        heard.status = *status;
    } else if (const auto* signal = std::get_if<SignalEvent>(&update.content)) {
        take_signal(heard, *signal);
    } else {
        heard.note = {event_words(update), now};
    }
}

void Scene::take_spectrum(Heard& heard, SpectraPart part) {
    if (heard.traces.size() == most_traces && !heard.traces.contains(part.trace_name)) return;
    auto& target = heard.traces[part.trace_name];
    const auto rows_before = target.history.rows_made();
    for (auto& result : target.assembler.add(heard.run, std::move(part)))
        target.add(std::move(result), heard.at, row_period_s);
    if (target.history.rows_made() == rows_before) return;

    const auto* const shown = stream();
    std::size_t streams = 0;
    for (const auto& entry : pipelines_) streams += entry.second.traces.size();
    if (&target == shown)
        target.history.fit_into(history_bytes + target.history.rows().front().bytes());
    else
        target.history.fit_into(history_bytes / streams);
}

void Scene::choose_pipeline(int step) {
    if (pipelines_.empty()) return;
    chosen_ = neighbour(pipelines_, chosen_, step);
    chosen_by_user_ = true;
}

void Scene::choose_trace(int step) {
    if (const auto* trace = chosen_trace())
        trace_ = neighbour(pipeline()->traces, trace->first, step);
}

const Heard* Scene::pipeline() const {
    return pipelines_.empty() ? nullptr : &pipelines_.at(chosen_);
}

const std::pair<const std::string, Stream>* Scene::chosen_trace() const {
    const auto* const heard = pipeline();
    if (!heard || heard->traces.empty()) return nullptr;
    const auto found = heard->traces.find(trace_);
    return found == heard->traces.end() ? &*heard->traces.begin() : &*found;
}

const Stream* Scene::stream() const {
    const auto* const trace = chosen_trace();
    return trace && !trace->second.history.rows().empty() ? &trace->second : nullptr;
}

std::string Scene::title() const {
    if (pipelines_.empty()) return "spectrad watch";
    const auto* const trace = chosen_trace();
    const auto& [node, name] = chosen_;
    auto text = fmt::format("{}{} on {}", name, trace ? "/" + trace->first : "", node);
    if (pipelines_.size() == 1) return text;
    const auto place = std::distance(pipelines_.begin(), pipelines_.find(chosen_));
    return fmt::format("{} ({} of {})", text, place + 1, pipelines_.size());
}

}  // namespace spectrad::watch
