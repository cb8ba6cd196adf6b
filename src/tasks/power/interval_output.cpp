#include "tasks/power/interval_output.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sinks/logs/combiner.h"

namespace spectrad::power {
namespace {

/// Bins of `width_hz` that lie side by side from the band's lower end, each with all the power in
/// it. `fine` covers the band.
std::vector<float> wide_bins(const Axis& fine, std::span<const float> db,
                             const FrequencyRange& band, double width_hz) {
    // A rate in whole hertz can leave the last bin a hair too long for the band.
    const double count = std::floor((band.stop_hz - band.start_hz) / width_hz + 0.01);
    std::vector<float> wide(static_cast<std::size_t>(std::max(count, 1.0)));
    const double per_bin = width_hz / fine.step_hz, noise_bins = fine.rbw_hz / fine.step_hz;
    for (std::size_t i = 0; i < wide.size(); ++i) {
        // In fine bins, of which bin k reaches from k to k + 1.
        const double from =
            (band.start_hz - fine.start_hz) / fine.step_hz + 0.5 + static_cast<double>(i) * per_bin;
        const double to = from + per_bin;
        double power = 1e-20;
        for (auto k = static_cast<std::size_t>(std::max(from, 0.0)); k < db.size(); ++k) {
            const auto edge = static_cast<double>(k);
            if (edge >= to) break;
            const double share = std::min(to, edge + 1) - std::max(from, edge);
            power += share * std::pow(10.0, db[k] / 10.0) / noise_bins;
        }
        wide[i] = static_cast<float>(10 * std::log10(power));
    }
    return wide;
}

}  // namespace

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
    if (!sum_.empty() && !sum_.fits(*spectra)) write();  // The radio came back with another rate.
    sum_.add(*spectra);
    sum_unchecked_ = sum_unchecked_ || is_gpu_backend(spectra->backend);

    const auto now = SteadyClock::now();
    if (++passes_ < schedule_.passes && seconds_in(now - interval_start_) < request_.interval_s)
        return Delivery::done;
    write();

    const double planned_s = static_cast<double>(written_) * request_.interval_s;
    if (request_.exit_after_s &&
        std::max(planned_s, seconds_in(now - first_start_)) >= *request_.exit_after_s)
        done_ = true;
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
    const auto stamp =
        logs::unused_stamp(logs::stamp_at(sum_.heading().time_ns, false), last_stamp_);
    last_stamp_ = stamp;
    logs::Record record{stamp, sum_.take()};
    if (const auto width_hz = schedule_.joined_bin_hz) {
        const auto sweep = std::exchange(record.sweep, {});
        for (auto band = request_.bands.begin(); const auto& range : sweep.ranges) {
            double low_hz = band->start_hz;
            for (const float db :
                 wide_bins(range.axis, range.levels(request_.trace), *band++, *width_hz)) {
                record.line += logs::row_of_one_bin(stamp, low_hz, *width_hz, sweep.frames, db);
                low_hz += *width_hz;
            }
        }
    }
    quarantine_.push(std::move(record), sum_unchecked_);
    ++written_;
    begin_interval();
}

void IntervalOutput::begin_interval() {
    passes_ = 0;
    sum_unchecked_ = false;
    interval_start_ = SteadyClock::now();
}

}  // namespace spectrad::power
