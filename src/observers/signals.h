#pragma once

#include "observers/detection/settings.h"
#include "observers/observer.h"

namespace spectrad {

/// What `detect` asks for: signals, and the figures of channels.
std::unique_ptr<Observer> make_signal_observer(const DetectSettings& settings,
                                               std::string pipeline);

}  // namespace spectrad
