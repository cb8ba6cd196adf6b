#pragma once

#include "service/sensors.h"
#include "station/health.h"

namespace spectrad {

/// In Prometheus's text format, version 0.0.4. docs/operating.md lists the names.
std::string metrics_text(const DaemonReport& report, const Sensors& sensors);

}  // namespace spectrad
