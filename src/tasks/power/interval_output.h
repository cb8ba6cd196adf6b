#pragma once

#include <atomic>
#include <mutex>

#include "sinks/logs/combiner.h"
#include "sinks/logs/quarantine.h"
#include "sinks/sink.h"
#include "tasks/power/resolution.h"

namespace spectrad::power {

/// Writes the passes of each interval as one sweep. What a GPU computed waits for its next check.
class IntervalOutput final : public Sink {
public:
    struct Settings {
        Request request;
        Resolution resolution;
        Trace trace;
        std::uint64_t passes;  ///< In an interval.
    };

    /// `on_last` is called when `-1` or `-e` has had its last sweep. Later ones are ignored.
    IntervalOutput(Settings settings, std::shared_ptr<logs::LogWriter> writer, bool source_waits,
                   std::function<void()> on_last);

    /// Marks the start.
    Delivery await_subscriber() override;
    Delivery publish(const SharedSpectra& spectra) override;
    /// Writes the passes of an interval that a signal has cut short, and all that waits.
    Delivery flush() override;
    void spectra_confirmed() override;
    void spectra_suspect() override;

    /// Any thread, like the next.
    bool has_a_sweep() const { return written_ > 0; }
    /// Writes no more, not even the passes so far.
    void abandon() { done_ = true; }

private:
    void write();
    void begin_interval();

    const Settings settings_;
    const std::shared_ptr<logs::LogWriter> writer_;
    const bool source_waits_;
    const std::function<void()> on_last_;
    std::mutex mutex_;
    logs::Quarantine quarantine_{writer_};
    logs::Rows rows_;
    logs::SweepSum sum_{settings_.trace};
    logs::SecondCombiner stamper_{settings_.trace, std::nullopt};
    double noise_bins_ = 1;
    std::uint64_t passes_ = 0;
    std::atomic<std::uint64_t> written_ = 0;
    bool sum_unchecked_ = false;
    std::int64_t start_ns_ = 0;
    /// By the steady clock, since a board with no battery steps its date soon after it boots.
    SteadyClock::time_point first_start_, interval_start_;
    std::atomic<bool> done_ = false;
};

}  // namespace spectrad::power
