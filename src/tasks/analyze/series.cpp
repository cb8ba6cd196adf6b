#include "tasks/analyze/series.h"

#include "core/log.h"
#include "core/units.h"
#include "formats/logs/levels.h"
#include "observers/band_power.h"
#include "views/pictures/png.h"

namespace spectrad::analyze {

Series::Series(const Request& request, const Results& results, std::string_view unit,
               const std::vector<FrequencyRange>& covered, report::Extent seconds)
    : request_{request},
      results_{results},
      band_{request.band.value()},
      unit_{unit},
      power_unit_{unit.substr(0, unit.find('/'))},
      seconds_{seconds},
      course_{seconds, results.layout().spectrum.width * 4} {
    const auto whole = spanning(covered);
    if (band_.stop_hz <= whole.start_hz || band_.start_hz >= whole.stop_hz)
        throw InputError{fmt::format("the input covers {}, and not the band, {}", in_words(whole),
                                     in_words(band_))};
    const std::vector<report::Column> columns{
        {"time"}, {"power_db"}, {"unit"}, {"duration_s"}, {"time_s"}};
    for (auto* const file : results.lists().series)
        tables_.emplace_back(*file, report::TableFormat::csv, columns);
}

double Series::resolution_s() const {
    // A row is of whole scans, so they must be far shorter.
    if (interval_s_ > 0 || !tables_.empty()) return interval_s_ / 64;
    return seconds_.size() / results_.layout().spectrum.width;
}

/// A log does not tell its window.
double Series::noise_bins_of(const Scan& scan) {
    if (logged_noise_bins_) return *logged_noise_bins_;
    auto window = request_.pipeline.fft.window;
    if (!request_.has_flag("--window")) {
        // These are the defaults of spectrad, whose logs have an index, and of rtl_power.
        window.kind = scan.level_words.empty() ? WindowKind::rectangular : WindowKind::hann;
        log::warning(
            "a log does not tell its window, so {} is assumed; if it was another, '--window' "
            "corrects the power",
            name_of(window.kind));
        notes_.push_back(fmt::format("a {} window is assumed", name_of(window.kind)));
    }
    return logged_noise_bins_.emplace(noise_bandwidth_bins(window, 1024));
}

float Series::power_in(const Scan& scan, std::span<const float> Scan::Part::*levels) {
    std::vector<LevelsOnAxis> parts;
    for (const auto& part : scan.parts) {
        auto rbw_hz = scan.rbw_hz;
        if (rbw_hz == 0)
            rbw_hz = part.band.step_hz * (unit_ == power_unit_ ? noise_bins_of(scan) : 1);
        const auto axis = axis_of(part.band, rbw_hz, unit_);
        if (!part_on(axis, band_)) continue;
        if (!std::exchange(checked_, true) && band_.span_hz() < 2 * rbw_hz)
            log::warning("the band is under twice the resolution of {}, so a carrier reads low",
                         rounded_hz(rbw_hz));
        parts.push_back({axis, part.*levels});
    }
    const auto power = spectrad::power_in(parts, band_);
    return power ? static_cast<float>(decibels_of(*power)) : NAN;
}

void Series::add(const Scan& scan) {
    if (const auto trace = logs::fact_in(scan.level_words, "trace");
        !trace.empty() && trace != "mean")
        throw InputError{fmt::format(
            "'--series' needs the 'mean' trace, and the input has only '{}', whose bins cannot be "
            "summed",
            trace)};
    if (!whole_) whole_ = Row{{scan.time_s, scan.time_s}, scan.stamp_ns, scan.clock};
    whole_->seconds.high = std::max(whole_->seconds.high, scan.end_s());
    const float power_db = power_in(scan, &Scan::Part::levels);
    if (std::isnan(power_db)) return;
    const float peak_db = scan.recorded > 1 ? power_in(scan, &Scan::Part::peaks) : power_db;
    joined_ = joined_ || scan.recorded > 1;

    const auto& before = open_ ? open_ : last_;
    const bool is_first = !before;
    const double wait_s = before ? scan.time_s - before->seconds.high : 0;
    const bool follows = std::abs(wait_s) <= slack_s_;
    const double interval =
        interval_s_ > 0 ? std::floor((scan.time_s + scan.length_s / 2 - seconds_.low) / interval_s_)
                        : interval_ + 1;
    if (std::exchange(interval_, interval) != interval || !follows) end_row();
    if (is_first && scan.time_s > whole_->seconds.low + scan.slack_s)
        write({{whole_->seconds.low, scan.time_s}, whole_->stamp_ns, whole_->clock});
    if (!follows && wait_s > 0) write_gap_until(scan.time_s);
    slack_s_ = scan.slack_s;
    if (!open_) open_ = Row{{scan.time_s, scan.time_s}, scan.stamp_ns, scan.clock};
    if (follows && wait_s > 0 && last_)
        course_.add({scan.time_s - wait_s, scan.time_s}, power_db, peak_db);
    open_->seconds.high = scan.end_s();
    open_->power.add(power_db, peak_db, std::max(scan.observed_s, 1e-9));
}

void Series::end_row() {
    if (!open_) return;
    last_ = std::exchange(open_, std::nullopt);
    const auto& row = last_.value();
    course_.add(row.seconds, row.power.mean_db(), row.power.max_db());
    write(row);
}

void Series::write_gap_until(double time_s) {
    if (!last_ || time_s - last_->seconds.high <= slack_s_) return;
    write({{last_->seconds.high, time_s},
           last_->stamp_ns + std::llround(last_->seconds.size() * 1e9),
           last_->clock});
}

void Series::write(const Row& row) {
    const auto to_microseconds = [](double seconds) { return std::round(seconds * 1e6) / 1e6; };
    for (auto& table : tables_) {
        table.add_text(Scan::time_text(row.clock, row.stamp_ns));
        table.add(std::array{row.power.mean_db()});
        table.add_text(power_unit_);
        table.add(to_microseconds(row.seconds.size()));
        table.add(to_microseconds(row.seconds.low - seconds_.low) + 0.0);
        table.end_row();
    }
}

void Series::finish(report::Figure figure) {
    end_row();
    if (!last_ || !whole_)
        throw InputError{fmt::format("no spectrum covers all of the band, {}", in_words(band_))};
    write_gap_until(whole_->seconds.high);
    if (results_.lists().series_pictures.empty()) return;
    figure.title += ": power from " + in_words(band_);
    figure.unit = power_unit_;
    if (joined_) notes_.emplace_back("where rows are joined, max is the sum of each bin's own");
    if (!figure.notes.empty()) notes_.push_back(figure.notes);
    figure.notes = caption(notes_);
    const auto png =
        report::as_png(report::draw(results_.as_asked(figure), results_.layout(), course_));
    for (auto* const file : results_.lists().series_pictures) file->write(png);
}

}  // namespace spectrad::analyze
