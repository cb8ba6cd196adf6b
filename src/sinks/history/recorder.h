#pragma once

#include "sinks/history/writer.h"
#include "sinks/output.h"

namespace spectrad::history {

/// One run's way into a history.
std::unique_ptr<Sink> make_recorder(std::shared_ptr<Writer> writer, const Settings& settings,
                                    const Identity& identity, const RunOutline& run);

/// From one row to the next: whole spectra are joined until they cover the interval.
double row_period_s(const Settings& settings, const RunOutline& run);

}  // namespace spectrad::history
