#include "core/log.h"
#include "core/text.h"
#include "core/units.h"
#include "formats/logs/levels.h"
#include "formats/recordings/calendar.h"
#include "tasks/analyze/archive.h"
#include "tasks/analyze/history_excerpt.h"
#include "tasks/analyze/level_kind.h"
#include "tasks/analyze/typical.h"

namespace spectrad::analyze {
namespace {

bool has_trace(const history::Layout& layout, Trace trace) {
    return std::ranges::count(layout.traces, trace) > 0;
}

Trace trace_for(const history::Layout& layout, Trace preferred) {
    return has_trace(layout, preferred) ? preferred : std::ranges::min(layout.traces);
}

class HistoryArchive final : public Archive {
public:
    HistoryArchive(const Request& request, const Input& input)
        : request_{request},
          name_{input.name()},
          excerpt_{request, input},
          zone_s_{local_offset_s(excerpt_.time().from_ns / second_ns)} {}

    Overview survey(Reference& reference, const Visit& sample) override {
        // Joined rows give the same totals as the finest, in a time that does not grow.
        constexpr double rows_wanted = 256;
        find_pace(sample);
        auto overview = total(excerpt_.time().seconds() / rows_wanted, reference);
        if (lacks_mean_) {
            log::warning("{} has no 'mean' trace, so the means are those of another", name_);
            overview = total(0, reference);
        }
        excerpt_.warn_of_edges();
        return overview;
    }

    void read(double resolution_s, Trace preferred, const Visit& visit) override {
        std::optional<history::Row> sweep;
        const auto hand_over = [&](const history::Row& row, std::int64_t next_ns) {
            auto scan = scan_of(row, preferred);
            if (const double wait_s = static_cast<double>(next_ns - row.time.to_ns) / 1e9;
                scan.swept) {
                const double period_s = period_of(row);
                const double sweep_s = row.observed_s / static_cast<double>(row.recorded);
                if (wait_s > 0 && wait_s <= std::max(period_s, 1.5 * period_s - sweep_s))
                    scan.length_s += wait_s;
                scan.observed_s =
                    row.recorded == 1
                        ? scan.length_s
                        : std::clamp(period_s * static_cast<double>(row.recorded),
                                     std::min(row.observed_s, scan.length_s), scan.length_s);
            }
            visit(scan);
        };
        excerpt_.read(resolution_s, [&](const history::Row& row) {
            if (sweep) hand_over(*sweep, row.time.from_ns);
            sweep.reset();
            if (row.layout->swept)
                sweep = row;
            else
                hand_over(row, 0);
        });
        if (sweep) hand_over(*sweep, 0);
    }

private:
    double axis_s(std::int64_t time_ns) const {
        return static_cast<double>(time_ns) / 1e9 + static_cast<double>(zone_s_);
    }

    /// Each run may have its own, and a sweep may take longer than was planned.
    double period_of(const history::Row& row) const {
        const auto found = periods_.find(row.layout);
        return std::max(row.layout->period_s,
                        found == periods_.end() ? 0 : found->second.value().value_or(0));
    }

    /// Names what the row's levels are, and since when.
    const logs::LogOrigin& origin_of(const history::Row& row, Trace preferred) {
        const auto& layout = *row.layout;
        const logs::LevelWords words{trace_for(layout, preferred), layout.calibration};
        const auto [found, is_new] = origins_.try_emplace(words(layout.unit, layout.gain));
        if (is_new)
            found->second = {.name = fmt::format("{} at {}", name_, local_text(row.time.from_ns)),
                             .levels = found->first};
        return found->second;
    }

    Scan scan_of(const history::Row& row, Trace preferred) {
        const auto& layout = *row.layout;
        const auto trace = trace_for(layout, preferred);
        const double length_s = row.time.seconds();
        // Frames that overlap share their noise.
        const auto looks_in = [&](double frames) {
            return 1 + std::max(frames - 1, 0.) * std::min(layout.frame_s * layout.rbw_hz, 1.);
        };
        const auto frames = static_cast<double>(row.frames);
        // A run's last row is cut short, and is judged as the others are.
        const double whole_rows =
            layout.swept || row.observed_s <= 0
                ? static_cast<double>(row.recorded)
                : std::min(static_cast<double>(row.recorded), row.observed_s / layout.period_s);
        Scan scan{.time_s = axis_s(row.time.from_ns),
                  .length_s = length_s,
                  .observed_s = std::min(row.observed_s, length_s),
                  // A live source's stamps follow the system's clock in small steps.
                  .slack_s = 0.02,
                  .recorded = row.recorded,
                  .looks = looks_in(frames),
                  .looks_in_row = looks_in(std::round(frames / whole_rows)),
                  .stamp_ns = row.time.from_ns,
                  .level_words = origin_of(row, preferred).levels,
                  .rbw_hz = layout.rbw_hz,
                  .swept = layout.swept};
        for (std::size_t band = 0; band < layout.bands.size(); ++band)
            scan.parts.push_back(
                {layout.bands[band], row.levels(trace, band), row.peaks(trace, band)});
        return scan;
    }

    void find_pace(const Visit& sample) {
        Typical period;
        std::int64_t last_ns = INT64_MAX;
        std::shared_ptr<const history::Layout> last_layout;
        excerpt_.sample(sample ? 256 : 8, [&](const history::Row& row, bool follows) {
            const auto rows = static_cast<double>(row.recorded);
            if (follows && row.time.from_ns > last_ns) {
                const double wait_s = static_cast<double>(row.time.from_ns - last_ns) / 1e9 / rows;
                period.add(wait_s);
                if (row.layout->swept && row.layout == last_layout)
                    periods_[row.layout].add(wait_s);
            }
            last_layout = row.layout;
            last_ns = row.time.from_ns;
            if (sample) sample(scan_of(row, request_.trace.value_or(Trace::mean)));
        });
        period_s_ = period.value().value_or(0);
    }

    Overview total(double resolution_s, Reference& reference) {
        Overview overview;
        history::TimeSpan time{INT64_MAX, INT64_MIN};
        std::uint64_t rows = 0;
        double observed_s = 0;
        bool all_have_max = true, swept = false;
        std::vector<float> mean_over, max_over;
        excerpt_.read(resolution_s, [&](const history::Row& row) {
            const auto& layout = *row.layout;
            kind_.add(origin_of(row, Trace::mean));
            if (request_.trace && !has_trace(layout, *request_.trace))
                throw InputError{fmt::format("{} has no '{}' trace at {}", name_,
                                             name_of(*request_.trace),
                                             local_text(row.time.from_ns))};
            lacks_mean_ = lacks_mean_ || !has_trace(layout, Trace::mean);
            all_have_max = all_have_max && has_trace(layout, Trace::max);
            swept = swept || layout.swept;
            for (std::size_t index = 0; index < layout.bands.size(); ++index) {
                const auto& band = layout.bands[index];
                overview.overall.add(
                    band, band.hz(band.bins / 2),
                    reference.over(band, row.levels(trace_for(layout, Trace::mean), index),
                                   mean_over),
                    reference.over(band, row.peaks(trace_for(layout, Trace::max), index), max_over),
                    static_cast<double>(row.frames));
            }
            time = time.spanning(row.time);
            rows += row.recorded;
            observed_s += row.observed_s;
        });

        std::vector facts{
            local_text(time.from_ns) + " to " + local_text(time.to_ns + second_ns / 2),
            format_duration(time.seconds())};
        if (!swept && observed_s < 0.99 * time.seconds())
            facts.push_back(format_duration(observed_s) + " observed");
        std::vector settings{bins_text(overview.overall), counted(rows, "row")};
        if (period_s_ > 0) settings.push_back("one every " + format_duration(period_s_));
        if (const auto pipeline = excerpt_.reader().pipeline(); !pipeline.empty())
            settings.push_back(printable(pipeline + " on " + excerpt_.reader().node()));
        const auto trace = request_.trace.value_or(all_have_max ? Trace::max : Trace::mean);
        const auto changes = clock_changes(time.to_ns / second_ns);
        overview.zone = zone_text(zone_s_) + (changes.empty() ? "" : " at first");
        overview.zone_s = static_cast<double>(zone_s_);
        overview.channels = excerpt_.reader().channels();
        overview.figure = {
            .title = std::filesystem::path{request_.files.front()}.filename().native(),
            .facts = caption(facts),
            .settings = caption(settings),
            .unit = kind_.unit(),
            .waterfall_title = trace == Trace::min ? "Least level" : "Peak level",
            .time = {.seconds = {axis_s(time.from_ns), axis_s(time.to_ns)},
                     .title = "Time (" + overview.zone + ")",
                     .clock = changes}};
        return overview;
    }

    /// Those of this machine's zone.
    std::vector<report::ClockChange> clock_changes(std::int64_t end_s) const {
        constexpr std::int64_t day_s = 86'400, quarter_s = 900;
        std::vector<report::ClockChange> changes;
        auto offset_s = zone_s_;
        for (auto at_s = excerpt_.time().from_ns / second_ns / quarter_s * quarter_s;
             at_s < end_s;) {
            at_s += local_offset_s(at_s + day_s) == offset_s ? day_s : quarter_s;
            if (at_s >= end_s || local_offset_s(at_s) == offset_s) continue;
            offset_s = local_offset_s(at_s);
            changes.push_back({axis_s(at_s * second_ns), static_cast<double>(offset_s - zone_s_)});
        }
        return changes;
    }

    const Request& request_;
    const std::string name_;
    HistoryExcerpt excerpt_;
    const std::int64_t zone_s_;
    std::map<std::string, logs::LogOrigin> origins_;
    LevelKind kind_;
    double period_s_ = 0;  ///< From one recorded row to the next, or 0.
    std::map<std::shared_ptr<const history::Layout>, Typical> periods_;  ///< Of sweeps.
    bool lacks_mean_ = false;
};

}  // namespace

std::unique_ptr<Archive> open_history(const Request& request, const Input& input) {
    return std::make_unique<HistoryArchive>(request, input);
}

}  // namespace spectrad::analyze
