#include "cli/analyze/analysis.h"
#include "cli/analyze/log_set.h"
#include "core/log.h"

namespace spectrad::cli::analyze {
namespace {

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

/// What the first reading finds, and the picture's axes need.
struct Survey {
    struct Visits {
        double last_s = HUGE_VAL;
        std::uint64_t count = 0;
    };

    report::Overall overall;
    std::map<report::Band, Visits> visits;
    TypicalWait period;
    report::Extent seconds{HUGE_VAL, -HUGE_VAL}, stamps;
    report::Extent hole;  ///< The furthest that one row has stretched `stamps`.
    std::uint64_t sweeps = 0;
    bool utc = true;

    void add(const LogRow& row, double time_s) {
        overall.add(row.band, 0, row.levels, row.levels, 1);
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
        settings.push_back("one every " + report::duration_text(*period_s));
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
                              report::duration_text(seconds.size())}),
            .settings = caption(settings),
            .notes = caption(notes),
            .unit = "dB",
            .waterfall_title = "Peak level",
            .time = {.seconds = seconds,
                     .title = survey.utc ? "Time (UTC)" : "Time, as logged",
                     .clock = logs.changes()}};
}

/// Passes on the rows from --start up to --end.
LogSet::Visit within_time_range(const Request& request, double start_s, LogSet::Visit visit) {
    return [&request, start_s, visit = std::move(visit)](const LogRow& row, double time_s) {
        const auto has_reached = [&](const Moment& moment) {
            constexpr double rounding_s = 1e-5;
            if (moment.has_offset && !row.utc)
                throw InputError{
                    "the log's stamps name no zone, so give '--start' and '--end' as logged, "
                    "without an offset"};
            const double now_s = moment.by_clock ? row.clock_s : time_s - start_s;
            return moment.ns == 0 || now_s + rounding_s >= static_cast<double>(moment.ns) / 1e9;
        };
        if (has_reached(request.start) && !(request.end && has_reached(*request.end)))
            visit(row, time_s);
    };
}

void draw(const Request& request, LogSet& logs, const Survey& survey, Results& results) {
    std::vector<report::Extent> covered;
    for (const auto& [band, total] : survey.overall.bands()) covered.push_back(band.edges());
    const double period_s = survey.period.seconds().value_or(1);
    const report::Extent seconds{survey.seconds.low, survey.seconds.high + period_s};
    const int lines = results.layout().waterfall.height;
    report::Waterfall waterfall{results.frequency_scale(std::move(covered)), lines,
                                seconds.size() / lines};
    logs.read_again(within_time_range(request, logs.start_s(), [&](const auto& row, double time_s) {
        // Rounding must not put the last row beyond the last line.
        const double last_line_s = seconds.size() - waterfall.row_s() / 2;
        waterfall.add(std::min(time_s - seconds.low, last_line_s), row.band, row.levels);
    }));
    waterfall.hold(period_s);
    warn_of_hole(survey);
    results.write_picture(figure_of(request, logs, survey, seconds), survey.overall, waterfall);
}

}  // namespace

void analyze_logs(const Request& request, Input& input, Results& results) {
    LogSet logs{request.files, input, results};
    Survey survey;
    logs.read(within_time_range(request, logs.start_s(),
                                [&](const auto& row, double time_s) { survey.add(row, time_s); }));
    if (survey.sweeps == 0)
        throw InputError{"no row lies between '--start' and '--end'; the first is at " +
                         report::clock_text(logs.start_s())};
    results.write_spectrum(survey.overall, "dB", false);
    if (results.wants_picture()) draw(request, logs, survey, results);
}

}  // namespace spectrad::cli::analyze
