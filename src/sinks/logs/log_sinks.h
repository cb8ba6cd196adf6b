#pragma once

#include "sinks/logs/log_writer.h"
#include "sinks/output.h"

namespace spectrad::logs {

/// One run's way into a log.
std::unique_ptr<Sink> make_log_sink(std::shared_ptr<LogWriter> writer, const LogSettings& settings,
                                    const Identity& identity, const RunOutline& run);

}  // namespace spectrad::logs
