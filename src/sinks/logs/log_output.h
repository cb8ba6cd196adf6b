#pragma once

#include "sinks/logs/log_writer.h"
#include "sinks/sink.h"

namespace spectrad::logs {

/// One run's way into a log.
std::unique_ptr<Output> make_log_output(std::shared_ptr<LogWriter> writer,
                                        const LogSettings& settings, const Identity& identity,
                                        const LogSource& source);

}  // namespace spectrad::logs
