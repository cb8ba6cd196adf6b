#include "core/log.h"
#include "core/units.h"
#include "formats/logs/stamp.h"
#include "formats/recordings/calendar.h"
#include "tasks/analyze/level_kind.h"
#include "tasks/analyze/log_scans.h"
#include "tasks/analyze/log_set.h"
#include "tasks/analyze/typical.h"

namespace spectrad::analyze {
namespace {

/// The rows of some logs from --start up to --end.
class LogExcerpt {
public:
    LogExcerpt(LogSet& logs, const TimeRange& wanted) : logs_{logs}, wanted_{wanted} {}

    /// Throws InputError if there is none.
    void read(const LogSet::Visit& visit) {
        choose_day(false);
        logs_.read(filtered(visit));
        // From 09:00, of a log that ran from 09:30 to noon.
        if (!found_any_ && wanted_.start.undated) {
            choose_day(true);
            read_again(visit);
        }
        if (!found_any_)
            throw InputError{"no row lies between '--start' and '--end'; the first is at " +
                             report::clock_text(logs_.start_s())};
    }

    /// Gives the same rows again.
    void read_again(const LogSet::Visit& visit) { logs_.read_again(filtered(visit)); }

private:
    void choose_day(bool first_day) {
        const double start_s = logs_.start_s();
        const double zone_s =
            logs_.starts_in_utc() ? 0 : start_s - logs::instant_of(start_s, false);
        range_ = wanted_.dated(static_cast<std::int64_t>(start_s) * second_ns,
                               std::llround(zone_s) * second_ns, first_day);
    }

    LogSet::Visit filtered(const LogSet::Visit& visit) {
        return [this, &visit](const logs::LogRow& row, double time_s) {
            if (!has_reached(range_.start, row, time_s)) return;
            if (range_.end && has_reached(*range_.end, row, time_s)) return;
            found_any_ = true;
            visit(row, time_s);
        };
    }

    bool has_reached(const Moment& moment, const logs::LogRow& row, double time_s) {
        constexpr double rounding_s = 1e-5, hour_s = 3600, farthest_zone_s = 15 * hour_s;
        const double moment_s = static_cast<double>(moment.ns) / 1e9 - rounding_s;
        if (!moment.by_clock) return moment.ns == 0 || time_s - logs_.start_s() >= moment_s;
        if (!moment.has_zone || row.utc) return row.clock_s >= moment_s;

        if (!std::exchange(zone_told_, true))
            log::info("the log names no zone, so this machine's (TZ) is taken: {} is {} in it",
                      format_time(moment.ns),
                      report::clock_text(static_cast<double>(logs::stamp_at(moment.ns, false))));
        if (std::abs(row.clock_s - moment_s) > farthest_zone_s) return row.clock_s >= moment_s;
        const bool second_time = std::ranges::any_of(logs_.changes(), [&](const auto& change) {
            return time_s >= change.at_s && time_s < change.at_s + hour_s;
        });
        return logs::instant_of(row.clock_s, second_time) >= moment_s;
    }

    LogSet& logs_;
    const TimeRange wanted_;
    TimeRange range_;
    bool found_any_ = false, zone_told_ = false;
};

/// What the first reading finds, and the picture's axes need.
struct Survey {
    struct Visits {
        double last_s = HUGE_VAL;
        std::uint64_t count = 0;
    };

    report::Overall overall;
    std::map<Grid, Visits> visits;
    std::map<const logs::LogOrigin*, report::Extent> seconds_of;
    LevelKind kind;
    Typical period;
    report::Extent seconds{HUGE_VAL, -HUGE_VAL}, stamps;
    report::Extent hole;  ///< The furthest that one row has stretched `stamps`.
    std::uint64_t sweeps = 0, repeated_stamps = 0;
    bool utc = true;

    /// `levels` stand for the row's own.
    void add(const logs::LogRow& row, std::span<const float> levels, double time_s) {
        kind.add(*row.origin);
        overall.add(row.band, 0, levels, levels, row.weight);
        auto& band = visits[row.band];
        if (time_s > band.last_s) period.add(time_s - band.last_s);
        repeated_stamps += time_s == band.last_s;
        band.last_s = time_s;
        sweeps = std::max(sweeps, ++band.count);
        if (seconds.size() >= 0) {
            if (row.clock_s - stamps.high > hole.size()) hole = {stamps.high, row.clock_s};
            if (stamps.low - row.clock_s > hole.size()) hole = {row.clock_s, stamps.low};
        }
        if (time_s < seconds.low) stamps.low = row.clock_s;
        if (time_s > seconds.high) stamps.high = row.clock_s;
        seconds = {std::min(seconds.low, time_s), std::max(seconds.high, time_s)};
        utc = utc && row.utc;
        // A board without a battery starts from 1970 at each boot.
        if (constexpr double clock_is_set_s = 1e9; time_s < clock_is_set_s) return;
        auto& own =
            seconds_of.try_emplace(row.origin, report::Extent{time_s, time_s}).first->second;
        own = {std::min(own.low, time_s), std::max(own.high, time_s)};
    }
};

/// A board without a battery stamps its first rows years in the past.
std::optional<std::string> warning_of_hole(const Survey& survey) {
    const double hole_s = survey.hole.size();
    const auto period_s = survey.period.value();
    if (!period_s || hole_s < 100 * *period_s || hole_s < 0.9 * survey.seconds.size())
        return std::nullopt;
    return fmt::format(
        "most of the picture is grey, since the stamps leap between {} and {}; "
        "'--start' or '--end' picks one side",
        report::clock_text(survey.hole.low), report::clock_text(survey.hole.high));
}

std::optional<std::string> overlap_in(const Survey& survey, const report::TimeAxis& time) {
    std::multimap<double, const logs::LogOrigin*> by_start;
    for (const auto& [origin, seconds] : survey.seconds_of) by_start.emplace(seconds.low, origin);
    const logs::LogOrigin* furthest = nullptr;
    double reached_s = -HUGE_VAL;
    for (const auto& [start_s, origin] : by_start) {
        const auto own = survey.seconds_of.at(origin);
        // A clock may be set back a little between one log and the next.
        if (std::min(reached_s, own.high) - start_s > std::min(own.size() / 2, 60.))
            return fmt::format("{} and {} overlap in time from {}", furthest->name, origin->name,
                               report::clock_text(time.clock_at(start_s)));
        if (own.high <= reached_s) continue;
        reached_s = own.high;
        furthest = origin;
    }
    return std::nullopt;
}

std::string title_of(const std::vector<std::string>& files) {
    if (files.front() == "-") return "Standard input";
    const auto name = std::filesystem::path{files.front()}.filename().native();
    return files.size() == 1 ? name : name + " and " + counted(files.size() - 1, "other log");
}

report::Figure figure_of(const Request& request, const LogSet& logs, const Survey& survey,
                         report::Extent seconds) {
    std::vector settings{bins_text(survey.overall), counted(survey.sweeps, "sweep")};
    if (const auto period_s = survey.period.value())
        settings.push_back("one every " + format_duration(*period_s));
    std::vector<std::string> notes;
    if (logs.skipped() > 0)
        notes.push_back(counted(logs.skipped(), "torn or damaged row") + " left out");
    double offset_s = 0;
    for (const auto& change : logs.changes()) {
        const bool back = change.offset_s < offset_s;
        if (change.at_s > seconds.low && change.at_s < seconds.high)
            notes.push_back(fmt::format("the clock went {} an hour at {}",
                                        back ? "back" : "forward",
                                        report::clock_text(change.at_s + offset_s)));
        offset_s = change.offset_s;
    }
    return {.title = title_of(request.files),
            .facts = caption({report::clock_text(survey.stamps.low) + " to " +
                                  report::clock_text(survey.stamps.high),
                              format_duration(seconds.size())}),
            .settings = caption(settings),
            .notes = caption(notes),
            .unit = survey.kind.unit(),
            .waterfall_title = "Peak level",
            .time = {.seconds = seconds,
                     .title = survey.utc ? "Time (UTC)" : "Time, as logged",
                     .clock = logs.changes()}};
}

class LogArchive final : public Archive {
public:
    LogArchive(const Request& request, Input& input, const OutputSet& outputs, int reads)
        : request_{request}, logs_{request, input, outputs, reads + 1} {}

    Overview survey(Reference& reference, const Visit& sample) override {
        Survey survey;
        std::vector<float> over;
        excerpt_.read([&](const auto& row, double time_s) {
            survey.add(row, reference.over(row.band, row.levels, over), time_s);
            if (sample) sample(LogScans::scan_of(row, time_s));
        });
        period_s_ = survey.period.value().value_or(1);
        // Sweeps that are quicker than the stamps' resolution share them.
        const double repeats = static_cast<double>(survey.repeated_stamps) /
                               std::max(survey.period.count_up_to(period_s_ + 1), 1.);
        if (repeats > 0.1) per_stamp_ += repeats;
        auto figure = figure_of(request_, logs_, survey,
                                {survey.seconds.low, survey.seconds.high + period_s_});
        auto overlap = overlap_in(survey, figure.time);
        return {std::move(survey.overall),
                std::move(figure),
                period_s_,
                warning_of_hole(survey),
                survey.utc ? "UTC" : "as logged",
                survey.utc ? std::optional{0.} : std::nullopt,
                {},
                std::move(overlap)};
    }

    void read(double, Trace, const Visit& visit) override {
        LogScans scans{period_s_, per_stamp_, visit};
        excerpt_.read_again([&](const auto& row, double time_s) { scans.add(row, time_s); });
        scans.finish();
    }

private:
    const Request& request_;
    LogSet logs_;
    LogExcerpt excerpt_{logs_, request_.time};
    double period_s_ = 1, per_stamp_ = 1;
};

}  // namespace

std::unique_ptr<Archive> open_logs(const Request& request, Input& input, const OutputSet& outputs,
                                   int reads) {
    return std::make_unique<LogArchive>(request, input, outputs, reads);
}

}  // namespace spectrad::analyze
