#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <mutex>

#include "analysis/pipeline_settings.h"
#include "core/log.h"
#include "observers/detection/detector.h"

namespace spectrad {

/// Joins a detector to a pipeline's threads, and makes events of what it finds.
/// Any thread may call anything. No call waits for more than one spectrum's work, or one batch.
class SignalWatch {
public:
    /// `settings.detect` must be set. `send` must not wait; `flush` waits until those events are
    /// out.
    SignalWatch(const PipelineSettings& settings, std::function<void(const Event&)> send,
                std::function<void()> flush);

    void observe(const Spectrum& spectrum);
    /// Closes the open signals. Later spectra are not looked at.
    void end();
    /// Sends as many events as an output can hold. False if there were none.
    bool send_some();

    // These do not wait at all.

    /// The spectra from that sample on have another frequency or gain.
    void retuned_at(std::uint64_t position) { retuned_at_ = position; }
    void clock_stepped() { clock_stepped_ = true; }
    /// Call now and then while the source is away: closes the open signals, and sends their events.
    void source_absent();
    DetectionStatus status() const;

private:
    static constexpr std::uint64_t never = UINT64_MAX;

    void start_courier();
    void stop_courier();
    void update_status();
    void advise(double threshold_db, double noise_reach_db, std::uint64_t dropped);

    const std::string name_;
    const Trace trace_;
    const std::uint32_t max_open_;
    const bool threshold_given_;
    const std::function<void(const Event&)> send_;
    const std::function<void()> flush_;
    std::atomic<std::uint64_t> retuned_at_ = never;
    std::atomic<bool> clock_stepped_ = false;

    std::mutex mutex_;
    detection::Detector detector_;
    bool ended_ = false;

    mutable std::mutex status_mutex_;
    DetectionStatus status_;

    // Only the thread that observes uses these.
    bool advised_ = false;
    std::uint64_t dropped_when_warned_ = 0;
    log::RateLimit overflow_warning_;

    std::atomic<bool> courier_wanted_ = false;
    /// Sends events while no spectra come to do it. Under `mutex_`; last, so that it ends first.
    std::shared_future<void> courier_;
};

}  // namespace spectrad
