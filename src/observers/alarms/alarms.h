#pragma once

#include "observers/alarms/settings.h"
#include "observers/observer.h"

namespace spectrad {

/// What `alarms` asks for. The settings must outlive it. `unit` is that of a range's power.
std::unique_ptr<Observer> make_alarm_observer(const std::vector<AlarmSettings>& alarms,
                                              std::string pipeline, std::string_view unit);

}  // namespace spectrad
