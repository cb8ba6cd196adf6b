#pragma once

#include <deque>

#include "core/event.h"
#include "core/spectra.h"
#include "core/status.h"

namespace spectrad {

/// Turns a pipeline's spectra into events and figures. One thread at a time; it never waits.
class Observer {
public:
    using News = std::deque<Event>;

    virtual ~Observer() = default;

    virtual void observe(const Spectra& spectra, News& news) = 0;
    /// No spectra are coming, for a while or for good. It may be called again and again.
    virtual void interrupt(News& news) = 0;
    /// The time between the last result and the next says nothing of how long one takes.
    virtual void distrust_clock() {}

    /// Fills in its own part, which it finds as it left it. While the pipeline is `blind`, old
    /// figures would pass for fresh ones.
    virtual void describe(Findings& findings, bool blind) const = 0;
};

}  // namespace spectrad
