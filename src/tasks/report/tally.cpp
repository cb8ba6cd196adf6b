#include "tasks/report/tally.h"

namespace spectrad::occupancy {
namespace {

constexpr std::int64_t most_steps = 400;

std::int64_t interval_at(double time_s, double integration_s) {
    return static_cast<std::int64_t>(std::floor(time_s / integration_s));
}

std::size_t remainder_of(std::int64_t number, std::int64_t divisor) {
    return static_cast<std::size_t>((number % divisor + divisor) % divisor);
}

/// The share of joined rows that must have been over the threshold, since the rest were at most
/// at it, and none was over the peak.
double least_share(float mean_db, float peak_db, float threshold_db) {
    const auto excess = [&](float db) { return std::pow(10., (db - threshold_db) / 10.) - 1; };
    return excess(mean_db) / excess(peak_db);
}

}  // namespace

Tally::Tally(const ChannelPlan& plan, const report::TimeAxis& time, int integration_s)
    : plan_{plan},
      time_{time},
      integration_s_{static_cast<double>(integration_s)},
      intervals_in_hour_{3600 / integration_s},
      first_interval_{interval_at(time.seconds.low, integration_s)},
      // The last row may reach a little over a round time.
      last_interval_{std::max(interval_at(time.seconds.high - 1, integration_s), first_interval_)},
      intervals_in_step_{(last_interval_ - first_interval_) / most_steps + 1},
      places_(plan.channels.size()),
      records_(places_.size() + 1),
      looks_(records_.size()),
      open_(records_.size()),
      last_hours_(records_.size(), std::vector<Interval>(intervals_in_hour_)),
      course_((last_interval_ - first_interval_) / intervals_in_step_ + 1) {}

void Tally::place_channels(const Strip& strip) {
    for (std::size_t index = 0; index < places_.size(); ++index) {
        const auto& [name, band, cut] = plan_.channels[index];
        places_[index] = {};
        for (const auto& stretch : strip.stretches) {
            const FrequencyRange part{std::max(band.start_hz, stretch.edges.start_hz),
                                      std::min(band.stop_hz, stretch.edges.stop_hz)};
            const double spare_hz = cut ? band.span_hz() / 2 : 1.002 * stretch.step_hz;
            if (part.span_hz() < std::max(band.span_hz() - spare_hz, 0.)) continue;
            const double quarter_hz = band.span_hz() / 4;
            places_[index] = {
                strip.bins_in(band, stretch),
                strip.bins_in({band.start_hz + quarter_hz, band.stop_hz - quarter_hz}, stretch)};
        }
    }
}

/// As for `detect`, the skirts of a neighbour's signal must reach the middle half to count.
Tally::Look Tally::look_at(std::size_t channel, const Scan& scan, const Strip& strip) {
    const auto [all, middle] = places_[channel];
    Look look;
    float peak_db = -HUGE_VALF;
    auto peak_bin = all.first;
    for (auto bin = all.first; bin < all.end; ++bin) {
        const float db = strip.peaks[bin];
        if (db > peak_db) {
            peak_db = db;
            peak_bin = bin;
        }
        if (!(db > strip.thresholds[bin])) continue;
        if (!is_strongest_[bin] && (bin < middle.first || bin >= middle.end)) continue;
        look.occupied = 1;
        look.surely = scan.recorded == 1
                          ? 1
                          : std::max({look.surely, 1 / static_cast<double>(scan.recorded),
                                      least_share(strip.levels[bin], db, strip.thresholds[bin])});
    }
    look.surely = std::min(look.surely, 1.);
    look.observed = peak_db > -HUGE_VALF;
    if (auto& record = records_[channel]; look.observed && !(peak_db <= record.peak_db)) {
        record.peak_db = peak_db;
        record.threshold_db = strip.thresholds[peak_bin];
        record.peak_s = scan.time_s;
    }
    return look;
}

void Tally::add(const Scan& scan, const Strip& strip, bool is_new) {
    if (is_new) place_channels(strip);
    is_strongest_.assign(strip.hz.size(), 0);
    for (const auto& run : strip.runs) is_strongest_[run.strongest] = 1;
    Look sum;
    double observed = 0;
    for (std::size_t channel = 0; channel < places_.size(); ++channel) {
        const auto look = looks_[channel] = look_at(channel, scan, strip);
        observed += look.observed;
        sum = {true, sum.occupied + look.occupied, sum.surely + look.surely};
    }
    if (observed == 0 || scan.length_s <= 0) return;
    looks_.back() = {true, sum.occupied / observed, sum.surely / observed};

    for (double from_s = scan.time_s; from_s < scan.end_s();) {
        const auto interval = interval_at(from_s, integration_s_);
        if (interval != open_interval_) close_interval(interval);
        open_interval_ = interval;
        const double to_s =
            std::min(scan.end_s(), static_cast<double>(interval + 1) * integration_s_);
        const double seconds = (to_s - from_s) / scan.length_s * scan.observed_s;
        for (std::size_t index = 0; index < looks_.size(); ++index) {
            if (!looks_[index].observed) continue;
            open_[index] += {seconds, seconds * looks_[index].occupied};
            records_[index].surely_s += seconds * looks_[index].surely;
        }
        from_s = to_s;
    }
}

void Tally::close_interval(std::int64_t next) {
    const double from_s = static_cast<double>(open_interval_) * integration_s_;
    const auto hour = remainder_of(interval_at(time_.clock_at(from_s), 3600), 24);
    const auto place =
        std::clamp(open_interval_, first_interval_, last_interval_) - first_interval_;
    course_[place / intervals_in_step_] += open_.back();
    for (std::size_t index = 0; index < open_.size(); ++index) {
        const auto use = std::exchange(open_[index], {});
        if (use.observed_s == 0) continue;
        auto& record = records_[index];
        record.all += use;
        record.by_hour[hour] += use;
        auto& slot = last_hours_[index][remainder_of(open_interval_, intervals_in_hour_)];
        if (slot.number != open_interval_) slot = {open_interval_};
        slot.use += use;
        if (slot.use.observed_s >= integration_s_ / 2)
            record.highest = std::max(record.highest, slot.use.share());
    }
    // An hour may also end in the gap that follows.
    const auto end = std::clamp(next, open_interval_ + 1, open_interval_ + intervals_in_hour_);
    for (auto last = open_interval_; last < end; ++last)
        for (std::size_t index = 0; index < open_.size(); ++index) weigh_hour(index, last);
}

void Tally::weigh_hour(std::size_t index, std::int64_t last) {
    const auto first = last - intervals_in_hour_ + 1;
    if (first < first_interval_ || last > last_interval_) return;
    Use use;
    for (const auto& interval : last_hours_[index])
        if (interval.number >= first && interval.number <= last) use += interval.use;
    if (use.observed_s < 1800) return;
    auto& busiest = records_[index].busy_hour;
    // Of hours that differ only by rounding, the earliest stays.
    if (!busiest || use.share() > busiest->use.share().value_or(0) * (1 + 1e-6))
        busiest = {static_cast<double>(first) * integration_s_, use};
}

}  // namespace spectrad::occupancy
