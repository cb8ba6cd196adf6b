#pragma once

#include <atomic>

#include "cli/power/resolution.h"
#include "outputs/logs/combiner.h"
#include "outputs/logs/log_writer.h"
#include "outputs/output.h"

namespace spectrad::cli::power {

/// Writes the passes of each interval as one sweep.
class IntervalOutput final : public Output {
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
    Delivery publish(const Spectrum& spectrum) override;
    /// Writes the passes of an interval that a signal has cut short.
    Delivery flush() override;
    void publish(const Status&) override {}
    void publish(const Event& event) override;

    /// Whether a GPU was caught giving wrong results after sweeps had been written. Any thread.
    bool wrote_suspect_sweeps() const { return wrote_suspect_; }

private:
    void write();
    void drop_suspect_passes();

    const Settings settings_;
    const std::shared_ptr<logs::LogWriter> writer_;
    const bool source_waits_;
    const std::function<void()> on_last_;
    logs::SweepCollector collector_{settings_.trace};
    logs::SweepSum sum_{settings_.trace};
    logs::SecondCombiner stamper_{settings_.trace, std::nullopt};
    double noise_bins_ = 1;
    std::uint64_t passes_ = 0, written_ = 0;
    std::atomic<bool> sum_is_suspect_ = false, wrote_any_ = false, wrote_suspect_ = false;
    std::int64_t start_ns_ = 0;
    /// By the steady clock, since a board with no battery steps its date soon after it boots.
    SteadyClock::time_point first_start_, interval_start_;
    bool done_ = false;
};

}  // namespace spectrad::cli::power
