#include <fmt/core.h>

#include "tasks/report/outcome.h"

namespace spectrad::occupancy {
namespace {

/// By the clock whose hours the report has, with its zone where that is known.
std::string iso_time(const Outcome& outcome, double time_s) {
    const double clock_s = outcome.figure.time.clock_at(time_s);
    auto text = report::clock_text(clock_s + 1e-3);
    text[10] = 'T';
    const auto& zone_s = outcome.overview.zone_s;
    if (!zone_s) return text;
    const auto offset = analyze::zone_text(std::llround(*zone_s + clock_s - time_s)).substr(3);
    return text + (offset.empty() ? "Z" : offset);
}

}  // namespace

void write_csv(const Outcome& outcome, report::OutputFile& file) {
    std::vector<report::Column> columns;
    for (const auto* const name :
         {"channel", "start_hz", "stop_hz", "observed_s", "occupied_s", "occupancy",
          "occupancy_at_least", "highest_occupancy", "busy_hour", "busy_hour_occupancy", "peak_db",
          "peak_time", "threshold_db", "unit", "integration_s", "revisit_s"})
        columns.push_back({name});
    for (int hour = 0; hour < 24; ++hour) columns.push_back({fmt::format("hour_{:02}", hour)});
    report::Table table{file, report::TableFormat::csv, columns};
    const auto add = [&](std::optional<double> value, double parts) {
        if (value && !std::isnan(*value))
            table.add(std::round(*value * parts) / parts);
        else
            table.add_text("");
    };

    constexpr double share_parts = 1e8;
    for (std::size_t index = 0; index < outcome.plan.channels.size(); ++index) {
        const auto& channel = outcome.plan.channels[index];
        const auto& record = outcome.tally.channels()[index];
        const auto& all = record.all;
        const auto& hour = record.busy_hour;
        const bool was_busy = hour && hour->use.occupied_s > 0;
        table.add_text(channel.name);
        for (const double value :
             {channel.band.start_hz, channel.band.stop_hz, all.observed_s, all.occupied_s})
            add(value, 1e3);
        add(all.share(), share_parts);
        add(Use{all.observed_s, record.surely_s}.share(), share_parts);
        add(record.highest, share_parts);
        table.add_text(was_busy ? iso_time(outcome, hour->from_s) : "");
        add(hour ? hour->use.share() : std::nullopt, share_parts);
        add(record.peak_db, 1e3);
        table.add_text(std::isnan(record.peak_db) ? "" : iso_time(outcome, record.peak_s));
        add(record.threshold_db, 1e3);
        table.add_text(outcome.figure.unit);
        table.add(outcome.request.integration_s);
        add(outcome.timing.revisit_s.value(), 1e3);
        for (const auto& use : record.by_hour) add(use.share(), share_parts);
        table.end_row();
    }
}

}  // namespace spectrad::occupancy
