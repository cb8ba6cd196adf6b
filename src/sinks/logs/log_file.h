#pragma once

#include <memory>

#include "formats/logs/record.h"
#include "sinks/logs/settings.h"

namespace spectrad::logs {

/// No later try would write this record either.
class RecordRefused : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Another log has the path.
class PathInUse : public std::runtime_error {
public:
    PathInUse() : std::runtime_error{"another log or process is writing it"} {}
};

/// Where a log's records go. Any call may block or throw, and may then be tried again.
class LogFile {
public:
    virtual ~LogFile() = default;

    /// Calls `progress` as parts of it are done. After a failure a file has none of it, but a pipe
    /// may have its start, so the next call must bring the same record.
    virtual void append(const Record& record, const LogSettings& settings,
                        const std::function<void()>& progress) = 0;
    virtual void sync() {}
    /// False once it has been moved, deleted or changed by someone else.
    virtual bool in_place() const { return true; }
    /// A pipe or a terminal, whose reader may pause for as long as it likes.
    virtual bool has_reader() const { return false; }
    /// Of the last sweep in it.
    virtual std::optional<Stamp> last_stamp() const { return std::nullopt; }
};

/// A file is locked, and loses what a crash left unfinished. A pipe or a device is just written to.
/// Throws InputError if the path is no place for this log.
/// If the log has had the path open, a file there that it can no longer continue is renamed as an
/// old one is, and a new one starts.
std::unique_ptr<LogFile> open_log_file(const LogSettings& settings, bool was_open = false);

}  // namespace spectrad::logs
