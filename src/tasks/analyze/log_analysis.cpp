#include "core/log.h"
#include "core/text.h"
#include "core/units.h"
#include "formats/logs/stamp.h"
#include "formats/recordings/calendar.h"
#include "tasks/analyze/analyze.h"
#include "tasks/analyze/log_set.h"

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

/// The median of many durations, to within a few percent, in little memory.
class TypicalWait {
public:
    void add(double wait_s) {
        auto& group = groups_[std::lround(std::log2(wait_s) * 16)];
        ++group.count;
        group.sum_s += wait_s;
        ++count_;
    }

    std::optional<double> seconds() const {
        double seen = 0;
        for (const auto& [place, group] : groups_)
            if ((seen += group.count) >= count_ / 2) return group.sum_s / group.count;
        return std::nullopt;
    }

private:
    struct Group {
        double count = 0, sum_s = 0;
    };

    std::map<long, Group> groups_;
    double count_ = 0;
};

/// What the levels are, as far as the logs' indexes tell. Levels of two kinds have no mean.
class LevelKind {
public:
    /// Throws InputError.
    void add(const logs::LogOrigin& origin) {
        if (&origin == std::exchange(last_, &origin)) return;
        for (const auto* const key : {"unit", "trace"})
            if (const auto words = difference(origin, key))
                throw InputError{
                    *words +
                    "; analyze each by itself, or choose a time with '--start' and '--end'"};
        for (const auto* const key : {"gain_db", "calibration"})
            if (const auto words = difference(origin, key); words && !std::exchange(warned_, true))
                log::warning("{}, so their levels may not compare", *words);

        if (!untold_ && origin.fact("unit").empty()) untold_ = &origin;
        const auto told = first_to_tell_.find("unit");
        if (!untold_ || told == first_to_tell_.end()) return;
        const auto unit = told->second->fact("unit");
        if (unit != "dBFS" && !std::exchange(warned_, true))
            log::warning("{} is in {}, and no index tells the unit of {}", told->second->name, unit,
                         untold_->name);
    }

    std::string unit() const { return std::string{last_ && !untold_ ? last_->fact("unit") : "dB"}; }

private:
    std::optional<std::string> difference(const logs::LogOrigin& origin, const std::string& key) {
        const auto own = origin.fact(key);
        if (own.empty()) return std::nullopt;
        const auto& first = *first_to_tell_.try_emplace(key, &origin).first->second;
        if (first.fact(key) == own) return std::nullopt;
        return printable(fmt::format("{} has the {} {}, and {} has {}", first.name, key,
                                     first.fact(key), origin.name, own));
    }

    std::map<std::string, const logs::LogOrigin*> first_to_tell_;
    const logs::LogOrigin* last_ = nullptr;
    const logs::LogOrigin* untold_ = nullptr;  ///< The first whose unit is not known.
    bool warned_ = false;
};

/// What the first reading finds, and the picture's axes need.
struct Survey {
    struct Visits {
        double last_s = HUGE_VAL;
        std::uint64_t count = 0;
    };

    report::Overall overall;
    std::map<Grid, Visits> visits;
    LevelKind kind;
    TypicalWait period;
    report::Extent seconds{HUGE_VAL, -HUGE_VAL}, stamps;
    report::Extent hole;  ///< The furthest that one row has stretched `stamps`.
    std::uint64_t sweeps = 0;
    bool utc = true;

    /// `levels` stand for the row's own.
    void add(const logs::LogRow& row, std::span<const float> levels, double time_s) {
        kind.add(*row.origin);
        overall.add(row.band, 0, levels, levels, row.weight);
        auto& band = visits[row.band];
        if (time_s > band.last_s) period.add(time_s - band.last_s);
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
    }
};

/// A board without a battery stamps its first rows years in the past.
void warn_of_hole(const Survey& survey) {
    const double hole_s = survey.hole.size();
    const auto period_s = survey.period.seconds();
    if (!period_s || hole_s < 100 * *period_s || hole_s < 0.9 * survey.seconds.size()) return;
    log::warning(
        "most of the picture is grey, since the stamps leap between {} and {}; "
        "'--start' or '--end' picks one side",
        report::clock_text(survey.hole.low), report::clock_text(survey.hole.high));
}

std::string title_of(const std::vector<std::string>& files) {
    if (files.front() == "-") return "Standard input";
    const auto name = std::filesystem::path{files.front()}.filename().native();
    return files.size() == 1 ? name : name + " and " + counted(files.size() - 1, "other log");
}

std::string bins_text(const report::Overall& overall) {
    report::Extent steps{HUGE_VAL, 0};
    for (const auto& [band, total] : overall.bands())
        steps = {std::min(steps.low, band.step_hz), std::max(steps.high, band.step_hz)};
    const auto finest = rounded_hz(steps.low), widest = rounded_hz(steps.high);
    return "bins of " + (finest == widest ? finest : finest + " to " + widest);
}

report::Figure figure_of(const Request& request, const LogSet& logs, const Survey& survey,
                         report::Extent seconds) {
    std::vector settings{bins_text(survey.overall), counted(survey.sweeps, "sweep")};
    if (const auto period_s = survey.period.seconds())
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

void draw(const Request& request, const LogSet& logs, LogExcerpt& excerpt, const Survey& survey,
          Reference& reference, Results& results) {
    std::vector<FrequencyRange> covered;
    for (const auto& [band, total] : survey.overall.bands()) covered.push_back(band.edges());
    const double period_s = survey.period.seconds().value_or(1);
    const report::Extent seconds{survey.seconds.low, survey.seconds.high + period_s};
    const int lines = results.layout().waterfall.height;
    report::Waterfall waterfall{results.frequency_scale(std::move(covered)), lines,
                                seconds.size() / lines};
    std::vector<float> over;
    excerpt.read_again([&](const auto& row, double time_s) {
        // Rounding must not put the last row beyond the last line.
        const double last_line_s = seconds.size() - waterfall.row_s() / 2;
        waterfall.add(std::min(time_s - seconds.low, last_line_s), row.band,
                      reference.over(row.band, row.levels, over));
    });
    waterfall.hold(period_s);
    warn_of_hole(survey);
    results.write_picture(figure_of(request, logs, survey, seconds), survey.overall, waterfall);
}

}  // namespace

int analyze_logs(const Request& request, Input& input, Reference& reference, Results& results) {
    LogSet logs{request, input, results};
    if (const int status = reference.read(request, results)) return status;
    LogExcerpt excerpt{logs, request.time};
    Survey survey;
    std::vector<float> over;
    excerpt.read([&](const auto& row, double time_s) {
        survey.add(row, reference.over(row.band, row.levels, over), time_s);
    });
    reference.require_unit(survey.kind.unit());
    reference.require_all_matched();
    results.write_spectrum(survey.overall, "dB", false);
    if (results.wants_picture()) draw(request, logs, excerpt, survey, reference, results);
    return 0;
}

LevelTable mean_of_log(const Request& request, Input& input, const Results& results) {
    Survey survey;
    LogSet logs{request, input, results};
    logs.read([&](const auto& row, double time_s) { survey.add(row, row.levels, time_s); });
    return means_in(survey.overall, survey.kind.unit());
}

}  // namespace spectrad::analyze
