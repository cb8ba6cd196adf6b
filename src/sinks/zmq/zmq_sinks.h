#pragma once

#include "sinks/zmq/zmq_endpoint.h"

namespace spectrad {

/// What the sinks of all framings do alike.
class EndpointSink : public Sink {
public:
    /// With `sets_pace` it gives subscribers a moment to join, and then waits for those that have.
    EndpointSink(std::shared_ptr<ZmqEndpoint> endpoint, bool sets_pace)
        : endpoint_{std::move(endpoint)}, sets_pace_{sets_pace} {}

    Delivery await_subscriber() override {
        return sets_pace_ ? endpoint_->await_joiners() : endpoint_->await_subscriber();
    }
    Delivery flush() override { return endpoint_->flush(); }
    std::optional<OutputStatus> status() const override { return endpoint_->status(); }

protected:
    const std::shared_ptr<ZmqEndpoint> endpoint_;
    const bool sets_pace_;
};

std::unique_ptr<Sink> make_spectra_sink(std::shared_ptr<ZmqEndpoint> endpoint, bool sets_pace,
                                        const ZmqContent& content, const Identity& identity,
                                        std::span<const Trace> traces);

/// A message of samples has no more, besides any tags. It is GNU Radio's own usual size.
inline constexpr std::size_t iq_message_bytes = 32 << 10;

std::unique_ptr<Sink> make_iq_sink(std::shared_ptr<ZmqEndpoint> endpoint, bool sets_pace,
                                   bool pass_tags);

}  // namespace spectrad
