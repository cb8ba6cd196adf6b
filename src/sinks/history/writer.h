#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "core/log.h"
#include "formats/history/store.h"

namespace spectrad::history {

struct Settings {
    std::string path;  ///< Absolute.
    double interval_s = 1, precision_db = 0.25, sync_every_s = 60;
    std::uint64_t most_bytes = 1'000'000'000;

    bool operator==(const Settings&) const = default;
};

struct WriterStatus {
    std::uint64_t written = 0, dropped = 0, queued = 0, file_bytes = 0;
    std::optional<std::string> problem;  ///< Why it cannot write just now.
    bool ended = false;
};

/// Gathers records into batches, for the one thread that touches the history's disk. A disk can
/// hold that thread for ever, so it owns the writer and is never joined. Any thread may call
/// anything, and only the calls named so wait.
class Writer {
public:
    /// A batch goes early once it is this large. The queue holds four, and the largest record.
    static constexpr std::size_t batch_bytes = 2 << 20;

    static std::shared_ptr<Writer> start(const Settings& settings);
    explicit Writer(Settings settings) : path_{settings.path}, settings_{std::move(settings)} {}

    /// For a new run. A source that waits loses records only to a disk that gives errors.
    void configure(const Settings& settings, bool source_waits);
    /// Drops and counts the record if the queue is full, and `extra_bytes` beyond it.
    void push(Record record, std::size_t extra_bytes);
    void count_dropped(std::uint64_t records = 1);
    /// That is also the history's problem until the next batch is written.
    void count_refused(std::string_view cause);
    WriterStatus status();
    /// From now on no record waits for a batch to fill.
    void hurry();
    /// The thread writes what is queued, and ends.
    void finish();

    /// Throws what the first try at opening met, unless that may pass by itself.
    void await_open();
    /// False if a source that waits should do so for longer.
    bool await_room();
    void await_end();

private:
    using Lock = std::unique_lock<std::mutex>;

    void run();
    bool await_batch(Lock& lock);
    std::exception_ptr try_on_disk(Lock& lock);
    void write_batch(const Settings& settings);
    void set_aside(const Damaged& damage);
    void end_batch(std::uint64_t& tally);
    void set_problem(std::optional<std::string> problem);
    bool hangs() const;
    std::chrono::milliseconds sync_every() const;

    const std::string path_;

    // The writer's thread only.
    std::optional<Store> store_;
    std::vector<Record> batch_;  ///< It stays until it has been written.
    log::RateLimit small_disk_warning_{std::chrono::hours{24}};

    std::mutex mutex_;
    std::condition_variable work_, progress_;
    Settings settings_;
    std::deque<Record> queue_;
    std::size_t queued_bytes_ = 0;  ///< With the batch, as in `status_`.
    std::size_t largest_record_ = 0;
    SteadyClock::time_point oldest_came_;
    std::optional<SteadyClock::time_point> busy_since_;
    WriterStatus status_;
    std::exception_ptr refusal_;
    log::RateLimit problem_warning_;
    bool opened_ = false, failing_ = false, problem_logged_ = false, finishing_ = false;
    bool source_waits_ = false;
};

}  // namespace spectrad::history
