#pragma once

#include <atomic>
#include <mutex>

#include "core/joining.h"
#include "sinks/logs/log_writer.h"
#include "sinks/quarantine.h"
#include "sinks/sink.h"
#include "tasks/power/schedule.h"

namespace spectrad::power {

/// Writes the passes of each interval as one sweep. What a GPU computed waits for its next check.
class IntervalOutput final : public Sink {
public:
    /// The request and the schedule must outlive it.
    IntervalOutput(const Request& request, const Schedule& schedule,
                   std::shared_ptr<logs::LogWriter> writer, bool source_waits)
        : request_{request},
          schedule_{schedule},
          writer_{std::move(writer)},
          source_waits_{source_waits} {}

    /// Marks the start.
    Delivery await_subscriber() override;
    Delivery publish(const SharedSpectra& spectra) override;
    /// Writes the passes of an interval that a signal has cut short, and all that waits.
    Delivery flush() override;
    void spectra_confirmed() override;
    void spectra_suspect() override;

    /// Any thread, like the next two.
    bool has_a_sweep() const { return written_ > 0; }
    /// Whether `-1` or `-e` has had its last sweep. Later ones are ignored.
    bool is_done() const { return done_; }
    /// Writes no more, not even the passes so far.
    void abandon() { done_ = true; }

private:
    void write();
    void begin_interval();

    const Request& request_;
    const Schedule& schedule_;
    const std::shared_ptr<logs::LogWriter> writer_;
    const bool source_waits_;
    std::mutex mutex_;
    Quarantine<logs::LogWriter, logs::Record> quarantine_{writer_};
    SpectraSum sum_{request_.trace};
    std::optional<logs::Stamp> last_stamp_;
    std::uint64_t passes_ = 0;
    std::atomic<std::uint64_t> written_ = 0;
    bool sum_unchecked_ = false;
    /// By the steady clock, since a board with no battery steps its date soon after it boots.
    SteadyClock::time_point first_start_, interval_start_;
    std::atomic<bool> done_ = false;
};

}  // namespace spectrad::power
