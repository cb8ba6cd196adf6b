#include "tasks/power/interval_output.h"

#include <algorithm>
#include <utility>

namespace spectrad::power {

IntervalOutput::IntervalOutput(Settings settings, std::shared_ptr<logs::LogWriter> writer,
                               bool source_waits, std::function<void()> on_last)
    : settings_{std::move(settings)},
      writer_{std::move(writer)},
      source_waits_{source_waits},
      on_last_{std::move(on_last)} {}

Delivery IntervalOutput::await_subscriber() {
    first_start_ = interval_start_ = SteadyClock::now();
    return Delivery::done;
}

Delivery IntervalOutput::publish(const SharedSpectra& spectra) {
    writer_->report_delay();
    if (source_waits_ && !done_ && !writer_->await_room(std::chrono::milliseconds{100}))
        return Delivery::subscriber_behind;
    const std::lock_guard lock{mutex_};
    if (done_) return Delivery::done;
    logs::copy_rows(*spectra, settings_.trace, rows_);
    const auto& axis = spectra->ranges.front().axis;
    if (!sum_.empty() && !sum_.fits(rows_)) write();  // The radio came back with another rate.
    if (sum_.empty()) start_ns_ = spectra->time_ns;
    noise_bins_ = axis.rbw_hz / axis.step_hz;
    sum_.add(rows_);
    sum_unchecked_ = sum_unchecked_ || is_gpu_backend(spectra->backend);

    const auto& request = settings_.request;
    const auto now = SteadyClock::now();
    if (++passes_ < settings_.passes && seconds_in(now - interval_start_) < request.interval_s)
        return Delivery::done;
    write();

    const double planned_s = static_cast<double>(written_) * request.interval_s;
    if (request.exit_after_s &&
        std::max(planned_s, seconds_in(now - first_start_)) >= *request.exit_after_s) {
        done_ = true;
        on_last_();
    }
    return Delivery::done;
}

Delivery IntervalOutput::flush() {
    const std::lock_guard lock{mutex_};
    if (!sum_.empty() && !done_) write();
    quarantine_.release();
    return Delivery::done;
}

void IntervalOutput::spectra_confirmed() {
    const std::lock_guard lock{mutex_};
    sum_unchecked_ = false;
    quarantine_.release();
}

void IntervalOutput::spectra_suspect() {
    const std::lock_guard lock{mutex_};
    quarantine_.reject();
    if (!sum_unchecked_) return;
    sum_.take();
    begin_interval();
}

void IntervalOutput::write() {
    auto rows = sum_.take();
    if (const auto width_hz = settings_.resolution.joined_bin_hz)
        for (std::size_t i = 0; i < rows.size(); ++i)
            rows[i] = join_bins(rows[i], settings_.request.bands.at(i), *width_hz, noise_bins_);
    stamper_.add(logs::stamp_at(start_ns_, false), rows);
    if (auto record = stamper_.close()) {
        if (settings_.resolution.joined_bin_hz)
            for (const auto& row : std::exchange(record->rows, {}))
                record->line += row_for_each_bin(record->stamp, row);
        quarantine_.push(std::move(*record), sum_unchecked_);
    }
    ++written_;
    begin_interval();
}

void IntervalOutput::begin_interval() {
    passes_ = 0;
    sum_unchecked_ = false;
    interval_start_ = SteadyClock::now();
}

}  // namespace spectrad::power
