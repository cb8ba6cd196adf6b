#pragma once

#include <mutex>

#include "core/log.h"
#include "core/status.h"
#include "core/zmq_dialer.h"
#include "sinks/zmq/zmq_gate.h"

namespace spectrad {

/// Tells the log, and through the status all else, who is connected to an endpoint.
class LinkReport {
public:
    explicit LinkReport(std::string address) : address_{std::move(address)} {}

    /// One thread at a time calls these, every second or so.
    void follow(ZmqDialer& dialer);
    void follow(const ZmqGate& gate);

    /// Any thread. There is no gate if the endpoint connects.
    OutputStatus status(ZmqGate* gate) const;

private:
    const std::string address_;
    SteadyClock::time_point last_linked_ = SteadyClock::now();
    bool absence_logged_ = false;
    std::uint64_t turned_away_ = 0, cut_off_ = 0;  ///< As far as they have been logged.
    log::RateLimit warning_;

    mutable std::mutex mutex_;
    std::optional<std::string> problem_ = "it has not yet been tried";
};

}  // namespace spectrad
