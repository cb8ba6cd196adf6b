#pragma once

#include "core/messages.h"

namespace spectrad {

/// Only a lossless output answers anything but `done`, and it first waits for up to 100 ms.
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

    /// Any thread; never waits.
    virtual void publish(const Status& status) = 0;
    virtual void publish(const Event& event) = 0;
    /// Likewise. Adds its own figures to a status that is being made.
    virtual void describe(Status&) const {}
};

}  // namespace spectrad
