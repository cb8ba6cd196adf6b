#include "analysis/observation.h"

#include <system_error>

#include "analysis/plan.h"
#include "observers/alarms/alarms.h"
#include "observers/band_power.h"
#include "observers/signals.h"

namespace spectrad {
namespace {

std::vector<std::unique_ptr<Observer>> observers_for(const PipelineSettings& settings) {
    std::vector<std::unique_ptr<Observer>> observers;
    if (settings.detect) observers.push_back(make_signal_observer(*settings.detect, settings.name));
    if (!settings.alarms.empty())
        observers.push_back(make_alarm_observer(settings.alarms, settings.name,
                                                power_unit_of({.unit = unit_of(settings)})));
    return observers;
}

}  // namespace

Observation::Observation(const PipelineSettings& settings, std::function<void(const Event&)> send,
                         std::function<void()> flush)
    : send_{std::move(send)}, flush_{std::move(flush)}, observers_{observers_for(settings)} {
    update_findings();
}

void Observation::observe(const Spectra& spectra) {
    if (observers_.empty()) return;
    stop_courier();
    const std::lock_guard lock{mutex_};
    if (ended_) return;
    const bool stepped = clock_stepped_.exchange(false);
    for (const auto& observer : observers_) {
        if (stepped) observer->distrust_clock();
        observer->observe(spectra, news_);
    }
    blind_ = false;
    outdated_ = true;
    if (missed_) update_findings();
}

void Observation::end() {
    std::unique_lock lock{mutex_};
    ended_ = true;
    for (const auto& observer : observers_) observer->interrupt(news_);
    blind_ = false;
    update_findings();
    lock.unlock();
    stop_courier();
}

void Observation::source_absent() {
    const std::unique_lock lock{mutex_, std::try_to_lock};
    if (!lock || ended_) return;
    for (const auto& observer : observers_) observer->interrupt(news_);
    if (!news_.empty()) start_courier();
    blind_ = true;
    update_findings();
}

bool Observation::send_some() {
    constexpr int batch = 256;  // A quarter of what an endpoint holds for a subscriber.
    // Under the lock, so that no event is still on its way once end() has returned.
    const std::lock_guard lock{mutex_};
    int sent = 0;
    for (; sent < batch && !news_.empty(); ++sent, news_.pop_front()) send_(news_.front());
    return sent > 0;
}

/// A short queue takes only a few events at a time, and the caller must not wait for it.
void Observation::start_courier() {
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

void Observation::stop_courier() {
    if (!courier_wanted_) return;
    std::unique_lock lock{mutex_};
    const auto courier = courier_;
    courier_wanted_ = false;
    lock.unlock();
    if (courier.valid()) courier.wait();
}

void Observation::update_findings() const {
    outdated_ = missed_ = false;
    const std::lock_guard lock{findings_mutex_};
    for (const auto& observer : observers_) observer->describe(findings_, blind_);
}

/// They are worked out only when asked for, which is far less often than spectra come.
Findings Observation::findings() const {
    if (const std::unique_lock observing{mutex_, std::try_to_lock}; !observing)
        missed_ = true;
    else if (outdated_)
        update_findings();
    const std::lock_guard lock{findings_mutex_};
    return findings_;
}

}  // namespace spectrad
