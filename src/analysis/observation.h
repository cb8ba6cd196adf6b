#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <mutex>

#include "analysis/pipeline_settings.h"
#include "observers/observer.h"

namespace spectrad {

/// Joins a pipeline's observers to its threads, and sends their events.
/// Any thread may call anything. No call waits for more than one spectrum's work, or one batch.
class Observation {
public:
    /// `send` must not wait; `flush` waits until those events are out.
    Observation(const PipelineSettings& settings, std::function<void(const Event&)> send,
                std::function<void()> flush);

    void observe(const Spectra& spectra);
    /// Closes what is open. Later spectra are not looked at.
    void end();
    /// Sends as many events as a sink can hold. False if there were none.
    bool send_some();

    // These do not wait at all.
    void clock_stepped() { clock_stepped_ = true; }
    /// Call now and then while the source is away: closes what is open, and sends the events.
    void source_absent();
    Findings findings() const;

private:
    void start_courier();
    void stop_courier();
    void update_findings() const;

    const std::function<void(const Event&)> send_;
    const std::function<void()> flush_;
    std::atomic<bool> clock_stepped_ = false;

    mutable std::mutex mutex_;
    const std::vector<std::unique_ptr<Observer>> observers_;
    Observer::News news_;
    bool ended_ = false, blind_ = false;
    mutable bool outdated_ = false;
    /// The findings were asked for during a spectrum, so they are to be updated after one.
    mutable std::atomic<bool> missed_ = false;

    mutable std::mutex findings_mutex_;
    mutable Findings findings_;

    std::atomic<bool> courier_wanted_ = false;
    /// Sends events while no spectra come to do it. Under `mutex_`; last, so that it ends first.
    std::shared_future<void> courier_;
};

}  // namespace spectrad
