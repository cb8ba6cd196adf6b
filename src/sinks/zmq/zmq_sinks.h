#pragma once

#include "sinks/zmq/zmq_endpoint.h"

namespace spectrad {

/// With `sets_pace` it gives subscribers a moment to join, and then waits for those that have.
std::unique_ptr<Sink> make_zmq_sink(std::shared_ptr<ZmqEndpoint> endpoint,
                                    const ZmqOutputSettings& settings, const Identity& identity,
                                    std::span<const Trace> traces, bool sets_pace);

}  // namespace spectrad
