#pragma once

#include "tasks/live/request.h"
#include "tasks/power/device.h"

namespace spectrad::live {

struct Radio : power::NamedRadio {
    double rate_hz = 0;
    bool rate_is_guessed = false;
};

/// The one that `-d` names, or else the first that is plugged in and free, with a rate that it has.
/// Throws if there is none, and says what was looked for.
Radio choose_radio(const Request& request);

}  // namespace spectrad::live
