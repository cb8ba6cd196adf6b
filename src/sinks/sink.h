#pragma once

#include "core/messages.h"

namespace spectrad {

/// Only an output that sets the pace answers anything but `done`, and it first waits a moment.
/// The caller then tries again, or gives up.
enum class [[nodiscard]] Delivery{done, no_subscriber, subscriber_behind};

/// Where one pipeline's messages go.
class Output {
public:
    virtual ~Output() = default;

    /// Whether spectra could be published now. One thread at a time calls these three.
    virtual Delivery await_subscriber() { return Delivery::done; }
    virtual Delivery publish(const Spectrum& spectrum) = 0;
    /// Hands over any status or event that a slow subscriber has held up.
    virtual Delivery flush() { return Delivery::done; }

    /// All that was published so far is now known to be right. Any thread; never waits.
    virtual void spectra_confirmed() {}
    /// All that a GPU computed since the last verdict may be wrong. Likewise.
    virtual void spectra_suspect() {}
    /// Whether so much waits for a verdict that the GPU's next batch should be checked. Likewise.
    virtual bool wants_verdict() { return false; }

    /// Any thread; never waits.
    virtual void publish(const Status& status) = 0;
    virtual void publish(const Event& event) = 0;
    /// Likewise. Adds its own figures to a status that is being made.
    virtual void describe(Status&) const {}
};

}  // namespace spectrad
