#include "tasks/analyze/signal_list.h"

#include "core/log.h"
#include "core/text.h"

namespace spectrad::analyze {
namespace {

bool starts_before(const HeardSignal& one, const HeardSignal& other) {
    return std::tie(one.time_ns, one.center_hz) < std::tie(other.time_ns, other.center_hz);
}

void add_rounded(report::Table& table, double value, double parts) {
    table.add(std::round(value * parts) / parts);
}

}  // namespace

std::uint16_t UnitBook::number_of(std::string_view unit) {
    const auto number = std::ranges::find(names_, unit) - names_.begin();
    if (number == 256) throw InputError{"the signals have over 256 different units"};
    if (number == std::ssize(names_)) names_.emplace_back(unit);
    return static_cast<std::uint16_t>(number);
}

SignalList::SignalList(const Request& request, const Results& results, Scan::Clock clock)
    : request_{request},
      results_{results},
      clock_{clock},
      by_time_{starts_before, results.folder()} {}

void SignalList::add(const SignalEvent& signal) {
    if (const auto& band = request_.band;
        band && (signal.center_hz + signal.bandwidth_hz / 2 < band->start_hz ||
                 signal.center_hz - signal.bandwidth_hz / 2 > band->stop_hz))
        return;
    HeardSignal heard{
        {signal.time_ns, signal.duration_s, signal.center_hz, signal.bandwidth_hz, signal.peak_db}};
    heard.unit = units_.number_of(signal.unit);
    heard.ended = signal.ended;
    by_time_.add(heard);
}

void SignalList::finish(history::TimeSpan time) {
    const std::vector<report::Column> columns{
        {"time"}, {"duration_s"}, {"center_hz"}, {"bandwidth_hz"}, {"peak_db"}};
    std::vector<report::Table> tables;
    for (auto* const file : results_.lists().signals)
        tables.emplace_back(*file, report::TableFormat::csv, columns);
    Emitters emitters;
    std::string_view unit;
    std::uint64_t open = 0;
    by_time_.drain([&](const HeardSignal& signal) {
        if (!time.overlaps({signal.time_ns, std::max(signal.end_ns(), signal.time_ns + 1)})) return;
        const auto own = units_.name_of(signal.unit);
        if (unit.empty()) unit = own;
        if (own != unit && !own.empty())
            throw InputError{fmt::format(
                "the signal at {} is in {}, and earlier ones are in {}; choose a time with "
                "'--start' and '--end'",
                Scan::time_text(clock_, signal.time_ns), printable(own), printable(unit))};
        open += !signal.ended;
        if (!request_.emitters.empty()) emitters.add(signal);
        for (auto& table : tables) {
            table.add_text(Scan::time_text(clock_, signal.time_ns));
            add_rounded(table, signal.duration_s, 1e7);
            for (const double value : {signal.center_hz, signal.bandwidth_hz, signal.peak_db})
                add_rounded(table, value, 1e3);
            table.end_row();
        }
    });
    if (open > 0)
        log::info("the end of {} was not seen; the length is as far as is known",
                  counted(open, "signal"));
    write_emitters(emitters);
}

void SignalList::write_emitters(const Emitters& emitters) const {
    if (emitters.dropped() > 0)
        throw InputError{
            "there are over 65536 emitters; choose fewer with '--band', '--start' and '--end'"};
    const std::vector<report::Column> columns{{"center_hz"},  {"bandwidth_hz"}, {"count"},
                                              {"duration_s"}, {"period_s"},     {"on_air_s"},
                                              {"peak_db"},    {"first"},        {"last"}};
    for (auto* const file : results_.lists().emitters) {
        report::Table table{*file, report::TableFormat::csv, columns};
        for (const auto* const emitter : emitters.all()) {
            add_rounded(table, emitter->center_hz, 1e3);
            add_rounded(table, emitter->bandwidth_hz.value().value_or(0), 1e3);
            table.add(static_cast<double>(emitter->count));
            add_rounded(table, emitter->duration_s.value().value_or(0), 1e6);
            if (const auto period_s = emitter->period_s.value())
                add_rounded(table, *period_s, 1e6);
            else
                table.add_text("");
            add_rounded(table, emitter->on_air_s, 1e6);
            add_rounded(table, emitter->strongest.peak_db, 1e3);
            for (const auto time_ns : {emitter->first_ns, emitter->latest_ns})
                table.add_text(Scan::time_text(clock_, time_ns));
            table.end_row();
        }
    }
}

}  // namespace spectrad::analyze
