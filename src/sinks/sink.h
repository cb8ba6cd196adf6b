#pragma once

#include "core/event.h"
#include "core/sample_block.h"
#include "core/spectra.h"
#include "core/status.h"

namespace spectrad {

/// Only a sink that sets the pace answers anything but `done`, and it first waits a moment.
/// The caller then tries again with the same, or gives up.
enum class [[nodiscard]] Delivery{done, no_subscriber, subscriber_behind};

/// One run's way to a destination. With a live source it must never wait.
class Sink {
public:
    virtual ~Sink() = default;

    /// Whether spectra could be published now. One thread at a time calls these four.
    virtual Delivery await_subscriber() { return Delivery::done; }
    virtual Delivery publish(const SharedSpectra&) { return Delivery::done; }
    /// Hands over any status or event that a slow subscriber has held up.
    virtual Delivery flush() { return Delivery::done; }
    /// After the last spectrum and signal: completes what it has yet to tell of. Any sink may ask
    /// for more time here, since no sample is left to lose.
    virtual Delivery wind_up() { return Delivery::done; }

    /// Asked once, before the run. A sweep has no samples to give.
    virtual bool wants_samples() const { return false; }
    /// On the capture thread, ahead of their spectra and perhaps during any other call.
    virtual Delivery take(const SampleBlock&) { return Delivery::done; }

    /// All that was published so far is now known to be right. Any thread; never waits.
    virtual void spectra_confirmed() {}
    /// All that a GPU computed since the last verdict may be wrong. Likewise.
    virtual void spectra_suspect() {}
    /// Whether so much waits for a verdict that the GPU's next batch should be checked. Likewise.
    virtual bool wants_verdict() { return false; }

    /// Any thread; never waits.
    virtual void publish(const Status&) {}
    virtual void publish(const Event&) {}
    /// An event of its own, for all the pipeline's sinks.
    virtual std::optional<Event> next_event() { return std::nullopt; }
    virtual std::optional<OutputStatus> status() const { return std::nullopt; }
};

using Sinks = std::vector<std::shared_ptr<Sink>>;

}  // namespace spectrad
