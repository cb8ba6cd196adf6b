#include "views/terminal/scene.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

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

void take_signal(Heard& heard, const SignalUpdate& signal, std::int64_t start_ns) {
    auto& signals = heard.signals;
    std::erase_if(signals, [&](const auto& old) { return old.id == signal.id && !old.ended; });
    signals.push_front({signal, start_ns, heard.at, !signal.ended});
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

}  // namespace

void Stream::follow(const std::string& run, std::uint64_t sequence) {
    const bool restarted = run_ && *run_ != run;
    if (run_ == run && sequence > next_sequence_) missed += sequence - next_sequence_;
    if (restarted) ranges_.clear();
    gap_ = gap_ || restarted || (run_ && sequence != next_sequence_);
    run_ = run;
    next_sequence_ = sequence + 1;
}

void Stream::add(const Update& update, SpectrumUpdate spectrum, SteadyClock::time_point now,
                 double row_period_s) {
    follow(update.run, spectrum.sequence);
    if (!ranges_.empty() &&
        (spectrum.sweep != sweep_ || spectrum.levels.start_hz <= ranges_.back().start_hz))
        close_row(now, row_period_s);         // Its last ranges were missed.
    if (spectrum.unit != unit) history = {};  // Levels in two units cannot share a scale.
    unit = spectrum.unit;
    rbw_hz = spectrum.rbw_hz;
    step_hz = spectrum.levels.step_hz;
    swept = spectrum.sweep.has_value();
    gap_ = gap_ || spectrum.after_loss;
    sweep_ = spectrum.sweep;
    ranges_due_ = spectrum.ranges;
    time_ns_ = update.time_ns;
    ranges_.push_back(std::move(spectrum.levels));
    if (spectrum.range + 1 == ranges_due_ || ranges_.size() >= ranges_due_)
        close_row(now, row_period_s);
}

void Stream::close_row(SteadyClock::time_point now, double row_period_s) {
    if (ranges_.size() == ranges_due_ || bands.size() != ranges_due_) {
        bands.clear();
        for (const auto& range : ranges_) bands.push_back(range.band());
    }
    history.add({std::exchange(ranges_, {}), time_ns_, std::exchange(gap_, false)}, now,
                row_period_s);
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
    const Speaker speaker{update.node, update.pipeline};
    auto& heard = entry_for(speaker);
    if (!heard.run.empty() && heard.run != update.run) {
        heard.note = {"the pipeline has restarted", now};
        heard.status.reset();
        close_signals(heard, now);
    }
    heard.run = update.run;
    heard.at = now;
    if (auto* spectrum = std::get_if<SpectrumUpdate>(&update.content)) {
        if (!chosen_by_user_ && !stream()) chosen_ = speaker;
        take_spectrum(heard, update, std::move(*spectrum));
    } else if (const auto* status = std::get_if<StatusUpdate>(&update.content)) {
        // A status can be a moment older than the event that came before it.
        if (status->signals_open == 0U) close_signals(heard, now - std::chrono::seconds{2});
        heard.status = *status;
    } else if (const auto* signal = std::get_if<SignalUpdate>(&update.content)) {
        take_signal(heard, *signal, update.time_ns);
    } else {
        heard.note = {std::get<EventUpdate>(update.content).text, now};
    }
}

void Scene::take_spectrum(Heard& heard, const Update& update, SpectrumUpdate spectrum) {
    if (heard.traces.size() == most_traces && !heard.traces.contains(spectrum.trace)) return;
    auto& target = heard.traces[spectrum.trace];
    const auto rows_before = target.history.rows_made();
    target.add(update, std::move(spectrum), heard.at, row_period_s);
    if (target.history.rows_made() == rows_before || target.history.rows().empty()) return;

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
    auto text =
        fmt::format("{}{} on {}", chosen_.pipeline, trace ? "/" + trace->first : "", chosen_.node);
    if (pipelines_.size() == 1) return text;
    const auto place = std::distance(pipelines_.begin(), pipelines_.find(chosen_));
    return fmt::format("{} ({} of {})", text, place + 1, pipelines_.size());
}

}  // namespace spectrad::watch
