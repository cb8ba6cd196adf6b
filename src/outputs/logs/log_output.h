#pragma once

#include "outputs/logs/log_writer.h"
#include "outputs/output.h"

namespace spectrad::logs {

/// One run's way into a log. With `source_waits` it holds the pipeline to a sound disk's pace.
std::unique_ptr<Output> make_log_output(std::shared_ptr<LogWriter> writer,
                                        const LogSettings& settings, const Identity& identity,
                                        bool source_waits);

}  // namespace spectrad::logs
