#pragma once

#include <optional>
#include <string>

#include "core/clock.h"
#include "core/file_descriptor.h"

namespace spectrad {

/// Speaks the sd_notify protocol to the service manager, if there is one. It is a few datagrams,
/// which spares the program libsystemd and the five libraries that come with it. Never waits.
class Notifier {
public:
    Notifier();

    void ready();
    void reloading();
    void stopping();
    void status(const std::string& line);
    void keep_alive();
    /// Call now and then: sends again what the manager was too busy to take.
    void flush();

    /// The manager restarts the daemon if keep_alive() is not called for this long.
    std::optional<SteadyClock::duration> watchdog_period() const { return watchdog_period_; }

private:
    bool send(const std::string& message) const;
    void announce(std::string state);

    std::string address_;
    FileDescriptor socket_;
    std::optional<SteadyClock::duration> watchdog_period_;
    std::string unsent_state_, sent_status_;
};

}  // namespace spectrad
