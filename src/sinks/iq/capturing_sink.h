#pragma once

#include <future>

#include "sinks/sink.h"

namespace spectrad {

/// A sink that `ctl capture` can ask for a clip.
class CapturingSink : public Sink {
public:
    /// Of the latest samples, by default all that a clip can hold. Any thread; never waits.
    /// Throws InputError if that is too long, and std::runtime_error if there are none to give.
    virtual std::future<ClipEvent> capture(std::optional<double> last_s) = 0;

    // Any thread.
    /// What the latest samples are. None while there are none.
    virtual std::optional<SampleStream> latest_stream() const = 0;
    virtual double longest_s() const = 0;
    virtual const std::string& folder() const = 0;
};

}  // namespace spectrad
