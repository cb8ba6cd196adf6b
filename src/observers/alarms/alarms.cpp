#include "observers/alarms/alarms.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/log.h"
#include "observers/alarms/gauges.h"
#include "observers/detection/noise_floor.h"

namespace spectrad {
namespace {

double ratio_of(double db) { return std::pow(10.0, db / 10); }

class AlarmObserver final : public Observer {
public:
    AlarmObserver(const std::vector<AlarmSettings>& settings, std::string pipeline,
                  std::string_view unit)
        : settings_{settings}, pipeline_{std::move(pipeline)} {
        for (const auto& each : settings) {
            const double short_db = each.below ? each.hysteresis_db : -each.hysteresis_db;
            alarms_.push_back({.rises_at = ratio_of(each.threshold_db),
                               .clears_at = ratio_of(each.threshold_db + short_db),
                               .unit = each.reference ? "dB" : unit});
        }
    }

    void observe(const Spectra& spectra, News& news) override {
        if (std::exchange(tuning_, spectra.tuning) != spectra.tuning) interrupt(news);
        if (!gauges_ ||
            !std::ranges::equal(gauges_->axes(), spectra.ranges, {}, {}, &Spectrum::axis))
            place_gauges(spectra, news);
        gauges_->take(spectra);
        if (std::exchange(interrupted_, false))
            for (auto& alarm : alarms_) alarm.decided = alarm.raised;
        const double doubt = doubt_about(spectra), since_last_s = advance_clock(spectra);
        for (std::size_t index = 0; index < alarms_.size(); ++index) {
            if (gauges_->problem(index)) continue;
            auto& alarm = alarms_[index];
            const double level = alarm.level.emplace(gauges_->reading(index, spectra));
            const double limit = alarm.raised ? alarm.clears_at : alarm.rises_at;
            const bool is_over = level > limit * doubt, is_under = level * doubt < limit;
            if (!is_over && !is_under && doubt > 1) continue;
            if (!(alarm.raised == settings_[index].below ? is_over : is_under)) {
                alarm.pending.reset();
                alarm.decided = true;
                continue;
            }
            // A sweep hears a frequency for a moment, so only the time between sweeps counts.
            if (alarm.pending)
                alarm.pending->held_s += since_last_s;
            else
                alarm.pending = {spectra.time_ns, spectra.ranges.front().first_sample,
                                 spectra.sweep ? 0 : since_last_s};
            if (alarm.pending->held_s + 1e-7 >= settings_[index].hold_s) turn(index, news);
        }
    }

    /// What is raised stays so, for nothing is known to have changed.
    void interrupt(News&) override {
        for (auto& alarm : alarms_) alarm.pending.reset();
        last_sweep_ns_.reset();
        interrupted_ = true;
    }

    void distrust_clock() override { last_sweep_ns_.reset(); }

    void describe(Findings& findings, bool blind) const override {
        for (auto index = findings.alarms.size(); index < alarms_.size(); ++index)
            findings.alarms.push_back({.name = settings_[index].name, .unit = alarms_[index].unit});
        for (auto status = findings.alarms.begin(); const auto& alarm : alarms_) {
            const bool known = alarm.level && !blind;
            status->raised = known && alarm.decided ? std::optional{alarm.raised} : std::nullopt;
            status->level_db = known ? std::optional{decibels_of(*alarm.level)} : std::nullopt;
            ++status;
        }
    }

private:
    struct Alarm {
        /// The condition for the other state holds, but not yet for long enough.
        struct Pending {
            std::int64_t time_ns;
            std::uint64_t first_sample;
            double held_s;
        };
        double rises_at, clears_at;
        std::string_view unit;
        bool raised = false;
        /// False while a condition that was found already holding has yet to hold for long enough.
        bool decided = false;
        std::optional<double> level;
        std::optional<Pending> pending;
    };

    void place_gauges(const Spectra& spectra, News& news) {
        interrupt(news);
        std::vector<Axis> axes;
        axes.reserve(spectra.ranges.size());
        for (const auto& range : spectra.ranges) axes.push_back(range.axis);
        gauges_.emplace(settings_, std::move(axes));
        for (std::size_t index = 0; index < alarms_.size(); ++index) {
            const auto& problem = gauges_->problem(index);
            if (!problem) continue;
            alarms_[index].level.reset();
            if (unknown_warning_.allow())
                log::warning("{}: the state of alarm '{}' is unknown, since {}", pipeline_,
                             settings_[index].name, *problem);
        }
    }

    /// A spectrum that was cut short is noisier than thresholds were chosen for, and proves only
    /// what holds by this factor more.
    double doubt_about(const Spectra& spectra) {
        if (!spectra.cut_short && usual_reach_db_ > 0) return 1;
        const double reach_db = detection::noise_of(spectra, Trace::mean).reach;
        if (!spectra.cut_short) usual_reach_db_ = reach_db;
        return ratio_of(std::max(reach_db - usual_reach_db_, 0.0));
    }

    double advance_clock(const Spectra& spectra) {
        if (!spectra.sweep) return spectra.duration_s;
        const auto last_ns = std::exchange(last_sweep_ns_, spectra.time_ns);
        return last_ns && *last_ns < spectra.time_ns
                   ? static_cast<double>(spectra.time_ns - *last_ns) / 1e9
                   : spectra.duration_s;
    }

    void turn(std::size_t index, News& news) {
        auto& alarm = alarms_[index];
        const auto since = *std::exchange(alarm.pending, std::nullopt);
        alarm.raised = !alarm.raised;
        alarm.decided = true;
        const AlarmEvent event{settings_[index].name,     alarm.raised, since.time_ns,
                               decibels_of(*alarm.level), alarm.unit,   since.first_sample,
                               gauges_->span(index)};
        news.emplace_back(event);
    }

    const std::vector<AlarmSettings>& settings_;
    const std::string pipeline_;
    std::vector<Alarm> alarms_;
    std::optional<AlarmGauges> gauges_;
    std::uint64_t tuning_ = 0;
    bool interrupted_ = false;
    double usual_reach_db_ = 0;
    std::optional<std::int64_t> last_sweep_ns_;
    log::RateLimit unknown_warning_;
};

}  // namespace

std::unique_ptr<Observer> make_alarm_observer(const std::vector<AlarmSettings>& alarms,
                                              std::string pipeline, std::string_view unit) {
    return std::make_unique<AlarmObserver>(alarms, std::move(pipeline), unit);
}

}  // namespace spectrad
