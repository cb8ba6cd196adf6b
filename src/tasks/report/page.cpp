#include <fmt/core.h>

#include <numeric>

#include "core/units.h"
#include "tasks/report/outcome.h"
#include "views/document/charts.h"

namespace spectrad::occupancy {
namespace {

using analyze::counted;
using report::Bar;
using report::Html;
using report::percent;
using Rows = std::vector<std::vector<Html>>;

constexpr std::size_t most_channel_rows = 100, most_quiet_rows = 24, most_signal_rows = 20;

Html over_small(const Html& large, const Html& small) {
    return large + Html::element("small", small);
}

std::string percent_of(std::optional<double> share) { return share ? percent(*share) : "–"; }

/// "-72.5", or "-75.0 to -70.1".
std::string span_text(Extent extent) {
    const auto low = fmt::format("{:.1f}", extent.low), high = fmt::format("{:.1f}", extent.high);
    return low == high ? low : low + " to " + high;
}

class Page : Outcome {
public:
    explicit Page(const Outcome& outcome) : Outcome{outcome} { choose_rows(); }

    std::string with(const report::Waterfall& waterfall) && {
        heading();
        cards();
        cautions();
        section("Waterfall", "Each point is the highest level in its time and frequencies.");
        body_ += waterfall_chart(figure, waterfall);
        levels(waterfall.scale());
        by_channel(waterfall.scale());
        by_hour();
        by_time();
        signals();
        method();
        body_ +=
            Html::element("footer", "Made by spectrad. Terms are those of Report ITU-R SM.2256.");
        return report::document("Spectrum occupancy: " + figure.title, body_);
    }

private:
    std::string time_text(double time_s) const {
        return report::clock_text(figure.time.clock_at(time_s) + 1e-3);
    }
    /// With its date below.
    Html moment(double time_s) const {
        const auto text = time_text(time_s);
        return over_small(text.substr(11), text.substr(0, 10));
    }
    std::string hour_text(const Record::Hour& hour) const {
        return time_text(hour.from_s).substr(11, 5) + "–" +
               time_text(hour.from_s + 3600).substr(11, 5);
    }
    std::string date_text(const Record::Hour& hour) const {
        return time_text(hour.from_s).substr(0, 10);
    }
    std::string level_text(double db) const { return fmt::format("{:.2f} {}", db, figure.unit); }
    static const Record::Hour* busy_hour_of(const Record& record) {
        const auto& hour = record.busy_hour;
        return hour && hour->use.occupied_s > 0 ? &*hour : nullptr;
    }
    double share_in(std::size_t channel) const {
        return tally.channels()[channel].all.share().value_or(-1);
    }

    /// The tables have all channels if they are few, and else the busiest.
    void choose_rows() {
        rows_.resize(plan.channels.size());
        std::iota(rows_.begin(), rows_.end(), 0);
        std::ranges::stable_sort(rows_, std::greater{}, [&](auto row) { return share_in(row); });
        busiest_ = rows_.front();
        if (rows_.size() > most_quiet_rows)
            std::erase_if(rows_, [&](auto row) { return share_in(row) <= 0; });
        rows_.resize(std::min(rows_.size(), most_channel_rows));
        std::ranges::sort(rows_);
    }

    void section(std::string_view title, std::string_view words) {
        body_ += Html::from_markup("\n") + Html::element("h2", title) + Html::element("p", words);
    }

    void heading() {
        const auto covered = within_span(request, overview.covered());
        const auto whole = spanning(covered);
        const auto& seconds = figure.time.seconds;
        body_ += Html::element(
            "header",
            Html::element("small", "Spectrum occupancy") + Html::element("h1", figure.title) +
                Html::element("p", fmt::format("{} · {} to {} ({})", rough_text(whole),
                                               time_text(seconds.low),
                                               time_text(seconds.high + 0.5), overview.zone)));
    }

    static std::string rough_hz(double hz, double width_hz) {
        const double grain = std::pow(10, std::floor(std::log10(std::max(width_hz, 0.1))) - 1);
        return format_si(std::round(hz / grain) * grain + 0.0, "Hz");
    }
    static std::string rough_text(FrequencyRange band) {
        return rough_hz(band.start_hz, band.span_hz() / 10) + " to " +
               rough_hz(band.stop_hz, band.span_hz() / 10);
    }

    void cards() {
        Html all;
        const auto card = [&](std::string_view name, std::string_view value,
                              std::string_view words) {
            all += Html::element("div", Html::element("span", name) + Html::element("b", value) +
                                            Html::element("span", words));
        };
        const auto& mean = tally.mean();
        card(
            "Observed", format_duration(observed_s()),
            unobserved_s() > 0 ? format_duration(unobserved_s()) + " not observed" : "with no gap");
        card("Mean occupancy", percent_of(mean.all.share()),
             "of " + counted(plan.channels.size(), "channel"));
        if (const auto* const hour = busy_hour_of(mean))
            card("Busy hour", hour_text(*hour),
                 date_text(*hour) + ", with " + percent_of(hour->use.share()));
        else
            card("Busy hour", "None", why_no_busy_hour());
        if (share_in(busiest_) > 0)
            card("Busiest channel", percent(share_in(busiest_)), plan.channels[busiest_].name);
        else
            card("Busiest channel", "None", "none was occupied");
        body_ += Html::element("div class=\"cards\"", all);
    }

    /// A clock that was set back covers one time twice.
    double observed_s() const { return std::min(timing.observed_s, figure.time.seconds.size()); }
    double unobserved_s() const {
        const double rest_s = figure.time.seconds.size() - observed_s();
        return rest_s > timing.revisit_s.value().value_or(0) / 2 ? rest_s : 0;
    }
    const char* why_no_busy_hour() const {
        return tally.mean().all.occupied_s > 0 || !tally.mean().busy_hour
                   ? "too little of an hour was observed"
                   : "no channel was occupied";
    }

    void cautions() {
        if (timing.crowded_s > 0.9 * timing.observed_s)
            body_ += Html::element(
                "aside",
                "Most frequencies were over the threshold nearly all of the time. Unless the band "
                "is that full, the threshold lies in the noise, and occupancy reads too high. "
                "Compare it with the median below; ‘--above’ sets another.");
        if (timing.coarse_s > 0)
            body_ += Html::element(
                "aside",
                fmt::format(
                    "Of {} of the observed time, the history has only coarser rows left, of up to "
                    "{} each. A signal counts there for all of its row, so occupancy and lengths "
                    "are upper bounds, and counts are too low; “At least” is the lower bound. "
                    "Maxima keep their levels, but minima and medians are those of the rows’ "
                    "means.",
                    percent(timing.coarse_s / timing.observed_s),
                    format_duration(timing.longest_coarse_s)));
        if (!figure.notes.empty()) body_ += Html::element("aside", "Note: " + figure.notes + '.');
    }

    void levels(const report::FrequencyScale& scale) {
        section("Minimum, median and maximum",
                "The levels at each frequency, over all of the observed time." +
                    (spread.bins_in_column > 1
                         ? fmt::format(" Each point follows the strongest of up to {} bins.",
                                       spread.bins_in_column)
                         : ""));
        const auto medians = spread.medians();
        const std::array<report::Line, 4> lines{{{"threshold", "#5a5e64", spread.thresholds, true},
                                                 {"maximum", "#e8842c", spread.greatest},
                                                 {"minimum", "#6fb7a4", spread.least},
                                                 {"median", "#1552a1", medians}}};
        body_ += level_chart(figure, scale, lines);
    }

    void by_channel(const report::FrequencyScale& scale) {
        section("Occupancy by channel",
                fmt::format("The share of its observed time in which each was occupied. The "
                            "channels are {}.",
                            plan.origin));
        std::vector<Bar> bars;
        std::size_t quiet = 0, unseen = 0;
        for (std::size_t index = 0; index < plan.channels.size(); ++index) {
            const auto& band = plan.channels[index].band;
            bars.push_back({{band.start_hz, band.stop_hz}, tally.channels()[index].all.share()});
            quiet += share_in(index) == 0;
            unseen += share_in(index) < 0;
        }
        body_ += bars_by_frequency(scale, bars);

        std::vector<Html> headings{
            "Channel",   "Occupancy", "Occupied",    "Observed", "Busiest " + format_integration(),
            "Busy hour", "Peak",      "Time of peak"};
        if (timing.coarse_s > 0) headings.insert(headings.begin() + 2, "At least");
        Rows rows;
        for (const auto index : rows_) rows.push_back(channel_row(index));
        if (!rows.empty()) body_ += table("channels", headings, rows);
        if (rows.size() == plan.channels.size()) return;
        std::string rest;
        const auto tell = [&](std::size_t count, std::string_view what) {
            if (count > 0)
                rest += fmt::format("{}{} {}", rest.empty() ? "" : "; ", counted(count, "channel"),
                                    what);
        };
        tell(plan.channels.size() - rows.size() - quiet - unseen, "less busy than these");
        tell(quiet, "never occupied");
        tell(unseen, "never observed");
        body_ += Html::element("p", "Not listed: " + rest + '.');
    }

    std::string format_integration() const {
        return fmt::format("{} min", request.integration_s / 60);
    }

    std::vector<Html> channel_row(std::size_t index) const {
        const auto& channel = plan.channels[index];
        const auto& record = tally.channels()[index];
        const auto& all = record.all;
        const auto* const hour = busy_hour_of(record);
        const bool seen = all.observed_s > 0;
        std::vector<Html> row{over_small(channel.name, in_words(channel.band)),
                              seen ? Html::element("b", percent_of(all.share())) : "not observed",
                              all.occupied_s > 0 ? format_duration(all.occupied_s) : "–",
                              seen ? format_duration(all.observed_s) : "–",
                              percent_of(record.highest),
                              hour ? over_small(percent_of(hour->use.share()),
                                                date_text(*hour) + ' ' + hour_text(*hour))
                                   : "–",
                              seen ? level_text(record.peak_db) : "–",
                              all.occupied_s > 0 ? moment(record.peak_s) : "–"};
        if (timing.coarse_s > 0)
            row.insert(row.begin() + 2, percent_of(Use{all.observed_s, record.surely_s}.share()));
        return row;
    }

    void by_hour() {
        section(
            "Occupancy by hour of the day",
            fmt::format("The mean of the channels, with all days together ({}).", overview.zone));
        std::vector<Bar> bars;
        std::vector<Html> headings{""};
        for (int hour = 0; hour < 24; ++hour) {
            bars.push_back({{hour + 0., hour + 1.}, tally.mean().by_hour[hour].share()});
            headings.emplace_back(fmt::format("{:02}", hour));
        }
        body_ += report::bars_by_hour(bars);
        Rows rows;
        for (const auto index : rows_) {
            auto& row = rows.emplace_back(1, plan.channels[index].name);
            for (const auto& use : tally.channels()[index].by_hour)
                row.push_back(report::shade(use.share()));
        }
        if (!rows.empty()) body_ += table("hours", headings, rows) + report::key_to_shades();
    }

    void by_time() {
        const double step_s = tally.course_step_s();
        if (tally.course().size() < 2) return;
        section("Occupancy over time",
                fmt::format("The mean of the channels, for each {}.", format_duration(step_s)));
        std::vector<Bar> bars;
        for (const auto& use : tally.course()) {
            const double from_s = tally.course_from_s() + static_cast<double>(bars.size()) * step_s;
            bars.push_back({{from_s, from_s + step_s}, use.share()});
        }
        body_ += bars_by_time(figure.time, bars);
    }

    void signals() {
        auto all = emitters.all();
        std::ranges::stable_sort(all, std::greater{}, [](const auto* emitter) {
            return std::pair{emitter->on_air_s, emitter->strongest.peak_db};
        });
        const auto count = all.size();
        all.resize(std::min(count, most_signal_rows));
        section("Busiest signals",
                count == 0 ? "No level was over the threshold."
                           : "Signals over the threshold, by frequency and time on the air." +
                                 (count > all.size()
                                      ? fmt::format(" These are the first {} of {}{}.", all.size(),
                                                    emitters.dropped() > 0 ? "over " : "", count)
                                      : ""));
        Rows rows;
        for (const auto* const emitter : all) {
            const double width_hz = emitter->bandwidth_hz.value().value_or(0);
            const auto period_s = emitter->period_s.value();
            const auto& strongest = emitter->strongest;
            rows.push_back(
                {over_small(rough_hz(emitter->center_hz, width_hz), label_at(emitter->center_hz)),
                 Html::element("b", format_duration(emitter->on_air_s)),
                 level_text(strongest.peak_db),
                 moment(static_cast<double>(strongest.time_ns) / 1e9),
                 std::to_string(emitter->count),
                 format_duration(emitter->duration_s.value().value_or(0)),
                 period_s ? format_duration(*period_s) : "–", rough_hz(width_hz, width_hz)});
        }
        if (rows.empty()) return;
        body_ += table("signals",
                       {"Frequency", "On the air", "Strongest", "Its start", "Count",
                        "Usual length", "Usual period", "Width"},
                       rows);
    }

    /// That of the narrowest band of the plan that has it.
    std::string_view label_at(double hz) const {
        const BandLabel* best = nullptr;
        for (const auto& one : figure.labels)
            if (hz >= one.band.start_hz && hz <= one.band.stop_hz &&
                (!best || one.band.span_hz() < best->band.span_hz()))
                best = &one;
        return best ? std::string_view{best->label} : "";
    }

    std::string threshold_words() const {
        const std::string rule =
            " A channel is occupied while a bin of its middle half is over it, or a signal’s "
            "strongest bin anywhere in it.";
        if (request.above_db) return "Pre-set, for the level in one bin." + rule;
        return fmt::format(
                   "{} dB over the noise floor of {} {} in one bin. The floor is the mean power of "
                   "the lowest 20% of the levels, for each gain and part of the band, without "
                   "each tuning’s edges.",
                   span_text(thresholds.margins()), span_text(thresholds.floors()), figure.unit) +
               rule;
    }

    void method() {
        Html all;
        const auto term = [&](std::string_view name, const Html& value, std::string_view words) {
            all += Html::element("dt", name) +
                   Html::element("dd", value + " " + Html::element("span", words));
        };
        term("Threshold", span_text(thresholds.levels()) + ' ' + figure.unit, threshold_words());
        term("Integration time", format_integration(),
             "The time over which each single figure of occupancy is taken.");
        term("Revisit time", format_duration(timing.revisit_s.value().value_or(0)),
             std::string{"The usual time from one kept level of a channel to its next. A "
                         "transmission that is seen counts for at least that long."} +
                 (timing.swept || overview.period_s
                      ? " A sweeping receiver can miss one that is shorter."
                      : ""));
        const auto* const hour = busy_hour_of(tally.mean());
        term("Busy hour",
             hour ? fmt::format("{} {}, with {}", date_text(*hour), hour_text(*hour),
                                percent_of(hour->use.share()))
                  : std::string{"None: "} + why_no_busy_hour(),
             "The 60 minutes with the highest occupancy, among those of which at least half were "
             "observed.");
        term(
            "Duration of monitoring",
            fmt::format("{}, of which {} observed", format_duration(figure.time.seconds.size()),
                        format_duration(observed_s())),
            "Time when the radio was away, or tuned elsewhere, is unobserved. It counts neither as "
            "occupied nor as quiet.");
        term("Input", overview.figure.title + " · " + figure.settings,
             (timing.trace.empty() ? "" : fmt::format("The trace is ‘{}’. ", timing.trace)) +
                 (figure.unit.starts_with("dBm")
                      ? "Levels are calibrated."
                      : "Levels are relative, and depend on the receiver’s gain."));
        body_ += Html::element("h2", "How this was measured") + Html::element("dl", all);
    }

    Html body_;
    std::vector<std::size_t> rows_;  ///< The channels in the tables.
    std::size_t busiest_ = 0;
};

}  // namespace

std::string as_html(const Outcome& outcome, const report::Waterfall& waterfall) {
    return Page{outcome}.with(waterfall);
}

}  // namespace spectrad::occupancy
