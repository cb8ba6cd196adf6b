#pragma once

#include <memory>
#include <mutex>
#include <span>

#include "sinks/logs/settings.h"
#include "sinks/sink.h"

namespace spectrad {
namespace logs {
class LogWriter;
}

/// The daemon's logs. Each outlasts the runs that write to it, so a reload loses nothing that is
/// queued and need not wait for the disk. One thread at a time calls all but the last two.
class LogKeeper {
public:
    LogKeeper() = default;
    LogKeeper(const LogKeeper&) = delete;
    LogKeeper& operator=(const LogKeeper&) = delete;
    ~LogKeeper() { keep_only({}); }

    /// Opens a log, unless it is open. Throws InputError if its path holds something else, and
    /// another exception if that is in use or forbidden. A full disk is no reason to throw.
    void reserve(const LogSettings& settings);
    /// Reserves it too.
    std::unique_ptr<Output> open(const LogSettings& settings, const Identity& identity,
                                 const LogSource& source);
    /// The others write what they hold, and close. Never waits.
    void keep_only(std::span<const LogSettings> wanted);
    /// Waits until all is on the disk: see LogWriter::await_end().
    void close();
    /// Of all logs that there have been. `at_exit` adds what is still queued. Never waits.
    std::uint64_t records_lost(bool at_exit) const;

private:
    struct Log {
        std::string path;
        LogFormat format;
        std::shared_ptr<logs::LogWriter> writer;
    };

    std::shared_ptr<logs::LogWriter> writer_for(const LogSettings& settings);

    mutable std::mutex mutex_;
    std::vector<Log> open_;
    std::vector<std::shared_ptr<logs::LogWriter>> closing_;
    std::uint64_t lost_by_closed_ = 0;
};

}  // namespace spectrad
