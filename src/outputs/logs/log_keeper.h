#pragma once

#include <memory>
#include <mutex>
#include <span>

#include "outputs/logs/settings.h"
#include "outputs/output.h"

namespace spectrad {
namespace logs {
class LogWriter;
}

/// The daemon's logs. Each outlasts the runs that write to it, so a reload loses nothing that is
/// queued and need not wait for the disk. One thread at a time calls all but close().
class LogKeeper {
public:
    LogKeeper() = default;
    LogKeeper(const LogKeeper&) = delete;
    LogKeeper& operator=(const LogKeeper&) = delete;
    ~LogKeeper() { keep_only({}); }

    /// Opens a log, unless it is open. Throws InputError if its path holds something else, and
    /// another exception if that is in use or forbidden. A full disk is no reason to throw.
    void reserve(const LogSettings& settings);
    /// Reserves it too. `source_waits` is for a source with no pace of its own.
    std::unique_ptr<Output> open(const LogSettings& settings, const Identity& identity,
                                 bool source_waits);
    /// The others write what they hold, and close. Never waits.
    void keep_only(std::span<const LogSettings> wanted);
    /// Waits until all is on the disk, but not for a disk that is full or has stalled.
    void close();

private:
    struct Log {
        std::string path;
        LogFormat format;
        std::shared_ptr<logs::LogWriter> writer;
    };

    std::shared_ptr<logs::LogWriter> writer_for(const LogSettings& settings);

    std::mutex mutex_;
    std::vector<Log> open_;
    std::vector<std::weak_ptr<logs::LogWriter>> closing_;
};

}  // namespace spectrad
