#include "analysis/signal_watch.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace spectrad {
namespace {

/// The least noisy of those that are published.
Trace trace_to_watch(const std::vector<Trace>& traces) { return std::ranges::min(traces); }

double rounded(double value, double per_unit) { return std::round(value * per_unit) / per_unit; }

Event event_of(const detection::Signal& signal) {
    return {signal.time_ns,
            signal.ended ? "signal" : "signal_started",
            {{"id", static_cast<std::int64_t>(signal.id)},
             {"duration_s", rounded(signal.duration_s, 1e7)},
             {"center_hz", rounded(signal.center_hz, 1e3)},
             {"bandwidth_hz", rounded(signal.bandwidth_hz, 1e3)},
             {"peak_db", rounded(signal.peak_db, 1e3)}}};
}

}  // namespace

SignalWatch::SignalWatch(const PipelineSettings& settings, std::function<void(const Event&)> send,
                         std::function<void()> flush)
    : name_{settings.name},
      trace_{trace_to_watch(settings.spectrum.traces)},
      max_open_{settings.detect->max_open},
      threshold_given_{settings.detect->threshold_db.has_value()},
      send_{std::move(send)},
      flush_{std::move(flush)},
      detector_{*settings.detect,
                {settings.fft.overlap, settings.spectrum.interval_s, settings.spectrum.average}} {
    update_status();
}

void SignalWatch::observe(const Spectrum& spectrum) {
    stop_courier();
    if (spectrum.trace != trace_) return;
    std::unique_lock lock{mutex_};
    if (ended_) return;
    // Spectra of the old tuning may still have been on their way.
    const bool starts_afresh = !spectrum.swept || spectrum.swept->range == 0;
    if (auto at = retuned_at_.load(); starts_afresh && spectrum.first_sample >= at) {
        retuned_at_.compare_exchange_strong(at, never);
        detector_.reset();
    }
    if (clock_stepped_ && clock_stepped_.exchange(false)) detector_.distrust_clock();
    detector_.add(spectrum);
    update_status();

    const double threshold_db = detector_.threshold_db(), reach_db = detector_.noise_reach_db();
    const auto dropped = status_.signals_dropped;
    lock.unlock();  // The log may block.
    advise(threshold_db, reach_db, dropped);
}

void SignalWatch::advise(double threshold_db, double noise_reach_db, std::uint64_t dropped) {
    if (noise_reach_db > 0 && !std::exchange(advised_, true) && threshold_db <= noise_reach_db) {
        if (threshold_given_)
            log::warning(
                "{}: noise alone will cross a threshold of {:g} dB; raise it to {:g} dB, average "
                "more frames, or set 'min_duration'",
                name_, threshold_db, std::ceil(noise_reach_db));
        else
            log::info("{}: the threshold is {:.1f} dB, since noise would cross a lower one", name_,
                      threshold_db);
    }
    if (dropped > dropped_when_warned_ && overflow_warning_.allow()) {
        dropped_when_warned_ = dropped;
        log::warning(
            "{}: {} signal(s) so far found {} others open, and were dropped; raise 'threshold' or "
            "'max_open'",
            name_, dropped, max_open_);
    }
}

void SignalWatch::end() {
    std::unique_lock lock{mutex_};
    ended_ = true;
    detector_.close_all();
    update_status();
    lock.unlock();
    stop_courier();
}

void SignalWatch::source_absent() {
    const std::unique_lock lock{mutex_, std::try_to_lock};
    if (!lock || ended_) return;
    detector_.close_all();
    if (!detector_.news().empty()) start_courier();
    update_status();
    // Old figures would pass for fresh ones. The occupancy goes on when spectra do.
    const std::lock_guard status_lock{status_mutex_};
    for (auto& channel : status_.channels) channel.power_db = channel.occupancy = std::nullopt;
}

bool SignalWatch::send_some() {
    constexpr std::size_t batch = 256;  // A quarter of what an endpoint holds for a subscriber.
    const std::lock_guard lock{mutex_};
    auto& news = detector_.news();
    if (news.empty()) return false;
    // Under the lock, so that no event is still on its way once end() has returned.
    const auto end = news.begin() + static_cast<std::ptrdiff_t>(std::min(batch, news.size()));
    std::for_each(news.begin(), end, [&](const auto& signal) { send_(event_of(signal)); });
    news.erase(news.begin(), end);
    return true;
}

/// A short queue takes only a few events at a time, and the caller must not wait for it.
void SignalWatch::start_courier() {
    using namespace std::chrono_literals;
    if (courier_.valid() && courier_.wait_for(0s) != std::future_status::ready) return;
    courier_wanted_ = true;
    try {
        courier_ = std::async(std::launch::async, [this] {
            while (courier_wanted_ && send_some()) flush_();
            courier_wanted_ = false;
        });
    } catch (const std::system_error&) {
        courier_wanted_ = false;  // No thread is to be had. The next call tries again.
    }
}

void SignalWatch::stop_courier() {
    if (!courier_wanted_) return;
    std::unique_lock lock{mutex_};
    const auto courier = courier_;
    courier_wanted_ = false;
    lock.unlock();
    if (courier.valid()) courier.wait();
}

void SignalWatch::update_status() {
    const std::lock_guard lock{status_mutex_};
    detector_.describe(status_);
}

DetectionStatus SignalWatch::status() const {
    const std::lock_guard lock{status_mutex_};
    return status_;
}

}  // namespace spectrad
