#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "core/log.h"
#include "sinks/logs/log_file.h"

namespace spectrad::logs {

/// A `csv` or `jsonl` output. A record is a sweep's rows, or an event.
struct LogStatus {
    std::uint64_t records_written = 0;
    std::uint64_t records_dropped = 0;
    std::uint64_t records_lost = 0;  ///< Dropped but not skipped, or not kept by the disk.
    std::uint64_t records_queued = 0;
    std::optional<std::string> problem;  ///< Why it cannot write just now.
    std::optional<Stamp> last_stamp;     ///< Of the last sweep pushed, or else found in the file.
    bool ended = false;
};

/// A log's queue, and the one thread that touches its disk. A disk can hold that thread for ever,
/// so it owns the writer and is never joined. Any thread may call anything.
class LogWriter {
public:
    using Opener = std::function<std::shared_ptr<LogFile>(const LogSettings&, bool was_open)>;

    struct Limits {
        std::size_t queue_bytes = 4 << 20;  ///< There is always room for two records.
        /// A disk that finishes nothing for this long is waited for no more.
        SteadyClock::duration patience = std::chrono::seconds{5};
        SteadyClock::duration retry_pause = std::chrono::milliseconds{500};
    };

    LogWriter(LogSettings settings, Limits limits, Opener opener);
    static std::shared_ptr<LogWriter> start(const LogSettings& settings, const Limits& limits,
                                            Opener opener = open_log_file);

    // These never wait for the disk.

    /// For a new run. The path and format stay. A source that waits, by await_room(), does so for
    /// as long as the disk takes, and loses records only to one that gives errors.
    void configure(const LogSettings& settings, bool source_waits);
    /// Drops and counts the record if the queue is full, and `extra_bytes` beyond it.
    void push(Record record, std::size_t extra_bytes = 0);
    void count_dropped(std::uint64_t records = 1);
    /// Counts a record that could not be made. That is the log's problem until the next push().
    void count_refused(std::string_view cause);
    /// Counts as dropped, but not as lost, what the format has no stamp for.
    void count_skipped();
    LogStatus status() const;
    /// Logs a disk that hangs or lags, which the writer's own thread cannot do.
    void report_delay();
    /// The thread writes what is queued, syncs and ends.
    void finish();

    // These wait, but not for a disk that is failing or has outlasted `patience`. That has no
    // limit for a source that waits, nor at the end for a pipe's reader.

    /// Throws what the first try at opening met, unless that may pass by itself.
    void await_open();
    /// False if the queue is still over half full after `most`.
    bool await_room(SteadyClock::duration most);
    /// After finish(). Logs how many records were left unwritten.
    void await_end();

private:
    using Lock = std::unique_lock<std::mutex>;

    struct Failure;

    void run();
    void open(const LogSettings& settings);
    void open_first(Lock& lock);
    void write_next(Lock& lock);
    void pause_after_failure(Lock& lock);
    Failure on_disk(Lock& lock, const std::function<void(const LogSettings&)>& action);
    void set_problem(Lock& lock, std::optional<std::string> problem);
    void pop();
    bool hangs() const;
    bool gives_up() const;
    std::optional<std::string> delay() const;
    template <class Done>
    bool await(Lock& lock, SteadyClock::time_point deadline, bool patient, Done done);

    const Limits limits_;
    const Opener open_;
    const std::string path_;

    // The writer's thread only.
    std::shared_ptr<LogFile> file_;
    std::optional<SteadyClock::time_point> sync_due_;
    log::RateLimit problem_warning_;
    bool was_open_ = false, problem_logged_ = false;

    mutable std::mutex mutex_;
    std::condition_variable work_, progress_;
    LogSettings settings_;
    std::deque<Record> queue_;  ///< Its first record stays there while it is being written.
    std::size_t queued_bytes_ = 0;
    std::uint64_t written_ = 0, dropped_ = 0, skipped_ = 0;
    std::uint64_t synced_ = 0, unsynced_lost_ = 0;  ///< Of those written.
    std::optional<Stamp> last_stamp_;
    std::optional<std::string> problem_, refused_;
    std::optional<SteadyClock::time_point> busy_since_;
    std::exception_ptr refusal_;
    log::RateLimit delay_warning_;
    bool opened_ = false, overflowing_ = false, finishing_ = false, ended_ = false;
    bool source_waits_ = false, has_reader_ = false, reader_to_come_ = false;
};

}  // namespace spectrad::logs
