#include "core/log.h"
#include "formats/logs/event_reader.h"
#include "tasks/analyze/analyze.h"
#include "tasks/analyze/history_excerpt.h"
#include "tasks/analyze/signal_list.h"

namespace spectrad::analyze {
namespace {

/// Brings the events of each signal together, its end first.
bool is_earlier_signal(const HeardSignal& one, const HeardSignal& other) {
    return std::tie(one.run, one.id, other.ended, one.time_ns, one.center_hz) <
           std::tie(other.run, other.id, one.ended, other.time_ns, other.center_hz);
}

/// The signals of `jsonl` logs, which may come in any order, and may repeat each other.
class LoggedSignals {
public:
    explicit LoggedSignals(const Results& results) : by_id_{is_earlier_signal, results.folder()} {}

    void read(Input& input) {
        logs::EventReader events{input};
        std::uint64_t count = 0;
        for (; const auto event = events.next(); ++count) {
            add(*event);
            meter_.show(std::nullopt, [&] { return "read: " + counted(count, "event"); });
        }
        meter_.wipe();
        if (count == 0 && events.skipped() > 0)
            throw input.refusal("is not a jsonl log of events: " + events.first_damage());
        if (events.text().truncated())
            log::warning("{} is truncated: its gzip data break off", input.name());
        if (events.skipped() > 0)
            log::warning("{}: skipped {}; {}", input.name(),
                         counted(events.skipped(), "torn or damaged line"), events.first_damage());
    }

    /// None if there is no event.
    const std::optional<history::TimeSpan>& extent() const noexcept { return extent_; }

    void hand_to(SignalList& list) {
        std::optional<HeardSignal> last;
        by_id_.drain([&](const HeardSignal& signal) {
            const bool known = last && last->run == signal.run && last->id == signal.id &&
                               (!signal.ended || (last->time_ns == signal.time_ns &&
                                                  last->center_hz == signal.center_hz));
            last = signal;
            if (known) return;
            // Its end would have been logged by the time of its run's last event.
            const auto until_ns = run_ends_ns_[signal.run];
            list.add({.ended = signal.ended,
                      .time_ns = signal.time_ns,
                      .duration_s = signal.ended
                                        ? signal.duration_s
                                        : history::TimeSpan{signal.time_ns, until_ns}.seconds(),
                      .center_hz = signal.center_hz,
                      .bandwidth_hz = signal.bandwidth_hz,
                      .peak_db = signal.peak_db,
                      .unit = units_.name_of(signal.unit)});
        });
    }

private:
    void add(const logs::LoggedEvent& event) {
        const auto what = event.signal.value_or(SignalEvent{.time_ns = event.time_ns});
        const auto [run, is_new] =
            runs_.try_emplace(event.run, static_cast<std::uint32_t>(runs_.size()));
        if (is_new) run_ends_ns_.push_back(0);
        const HeardSignal signal{
            {what.time_ns, what.duration_s, what.center_hz, what.bandwidth_hz, what.peak_db},
            what.id,
            run->second,
            units_.number_of(what.unit),
            what.ended};
        auto& end_ns = run_ends_ns_[signal.run];
        end_ns = std::max(end_ns, signal.end_ns());
        const history::TimeSpan time{event.time_ns, end_ns};
        extent_ = extent_.value_or(time).spanning(time);
        if (event.signal) by_id_.add(signal);
    }

    SignalSorter by_id_;
    UnitBook units_;
    std::map<std::string, std::uint32_t> runs_;
    std::vector<std::int64_t> run_ends_ns_;
    std::optional<history::TimeSpan> extent_;
    Meter meter_;
};

}  // namespace

void list_logged_signals(const Request& request, Input& input, const Results& results) {
    LoggedSignals signals{results};
    signals.read(input);
    for (const auto& path : std::span{request.files}.subspan(1)) {
        Input other{path};
        signals.read(other);
    }
    SignalList list{request, results, Scan::Clock::utc};
    signals.hand_to(list);
    const auto& extent = signals.extent();
    const auto time = extent ? request.time.instants(*extent) : history::TimeSpan{};
    // A log of events does not tell whether the radio was quiet or away.
    if (extent && !time.overlaps({extent->from_ns, extent->to_ns + 1}))
        log::warning("no event lies between '--start' and '--end': they run from {} to {}",
                     local_text(extent->from_ns), local_text(extent->to_ns));
    list.finish(time);
}

void list_history_signals(const Request& request, const Input& input, const Results& results) {
    using Order = history::Reader::Order;
    auto reader = open_history_file(request, input);
    history::EntryFilter filter{.kinds = {"signal"}};
    std::optional<history::TimeSpan> first;
    reader.entries(filter, Order::oldest_first, [&](const history::Entry& entry) {
        first = entry.time;
        return false;
    });
    if (!first)
        log::warning("{} has no signals; they are kept only for a pipeline that has 'detect'",
                     input.name());
    const auto extent = reader.extent().value_or(first.value_or(history::TimeSpan{0, 0}));
    filter.time = request.time.instants(extent);
    // Signals may be older than the oldest spectrum that is left.
    if (!request.time.start.by_clock && request.time.start.ns == 0) filter.time.from_ns = INT64_MIN;

    SignalList list{request, results, Scan::Clock::utc};
    // Of the time between the oldest signal and the oldest spectrum, only signals are left.
    bool was_recorded = first && first->from_ns < extent.from_ns &&
                        filter.time.overlaps({first->from_ns, extent.from_ns});
    reader.entries(filter, Order::oldest_first, [&](const history::Entry& entry) {
        was_recorded = true;
        const auto band = entry.band.value_or(FrequencyRange{});
        list.add({.ended = !entry.open,
                  .time_ns = entry.time.from_ns,
                  .duration_s = entry.time.seconds(),
                  .center_hz = (band.start_hz + band.stop_hz) / 2,
                  .bandwidth_hz = band.span_hz(),
                  .peak_db = entry.level_db.value_or(NAN),
                  .unit = entry.unit});
        return true;
    });
    if (!was_recorded && filter.time.overlaps(extent))
        reader.rows({std::max(filter.time.from_ns, extent.from_ns),
                     std::min(filter.time.to_ns, extent.to_ns)},
                    0, [&](const history::Row&) {
                        was_recorded = true;
                        return false;
                    });
    if (!was_recorded && (first || reader.extent()))
        throw input.refusal(fmt::format(
            "has nothing between '--start' and '--end': it runs from {} to {}",
            local_text(extent.spanning(first.value_or(extent)).from_ns), local_text(extent.to_ns)));
    list.finish(filter.time);
}

}  // namespace spectrad::analyze
