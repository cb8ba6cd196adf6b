#include "sinks/logs/log_writer.h"

#include <system_error>
#include <typeinfo>

#include "core/background.h"

namespace spectrad::logs {

using namespace std::chrono_literals;

/// What a call to the disk threw, if anything.
struct LogWriter::Failure {
    std::exception_ptr thrown;
    std::optional<std::string> words;
    int code = 0;  ///< `errno`, if a system call failed.
    bool path_in_use = false, record_refused = false;

    explicit operator bool() const { return words.has_value(); }
    /// A full or faulty disk, or a pipe with no reader yet, as against a wrong path.
    bool may_pass() const {
        return code == ENOSPC || code == EDQUOT || code == EIO || code == ENXIO;
    }
};

LogWriter::LogWriter(LogSettings settings, Limits limits, Opener opener)
    : limits_{limits},
      open_{std::move(opener)},
      path_{settings.path},
      settings_{std::move(settings)} {}

std::shared_ptr<LogWriter> LogWriter::start(const LogSettings& settings, const Limits& limits,
                                            Opener opener) {
    auto writer = std::make_shared<LogWriter>(settings, limits, std::move(opener));
    in_background("log", [writer] { writer->run(); });
    return writer;
}

void LogWriter::configure(const LogSettings& settings, bool source_waits) {
    const Lock lock{mutex_};
    settings_ = settings;
    source_waits_ = source_waits;
}

void LogWriter::push(Record record, std::size_t extra_bytes) {
    const Lock lock{mutex_};
    const auto bytes = record.memory_bytes();
    if (record.rows() > 0) last_stamp_ = record.stamp;
    refused_.reset();
    const bool full =
        queue_.size() >= 2 && queued_bytes_ + bytes > limits_.queue_bytes + extra_bytes;
    // A source that waits does so before its next spectrum, however much this one has caused.
    if (ended_ || (full && (!source_waits_ || gives_up()))) {
        ++dropped_;
        overflowing_ = true;
        return;
    }
    queued_bytes_ += bytes;
    queue_.push_back(std::move(record));
    work_.notify_one();
}

void LogWriter::count_dropped(std::uint64_t records) {
    const Lock lock{mutex_};
    dropped_ += records;
}

void LogWriter::count_refused(std::string_view cause) {
    const Lock lock{mutex_};
    ++dropped_;
    refused_ = cause;
}

void LogWriter::count_skipped() {
    const Lock lock{mutex_};
    ++skipped_;
}

LogStatus LogWriter::status() const {
    const Lock lock{mutex_};
    return {written_,      dropped_ + skipped_,           dropped_ + unsynced_lost_,
            queue_.size(), problem_ ? problem_ : delay(), last_stamp_,
            ended_};
}

bool LogWriter::hangs() const {
    return busy_since_ && SteadyClock::now() - *busy_since_ > limits_.patience;
}

/// Whether a source that waits should do so no longer.
bool LogWriter::gives_up() const { return problem_ && !reader_to_come_; }

std::optional<std::string> LogWriter::delay() const {
    if (hangs()) return "writing has stalled";
    if (overflowing_) return "writing is too slow, and records are being dropped";
    return refused_;
}

void LogWriter::report_delay() {
    Lock lock{mutex_};
    const auto cause = problem_ ? std::nullopt : delay();
    if (!cause || !delay_warning_.allow()) return;
    lock.unlock();
    log::warning("{}: {}", path_, *cause);
}

void LogWriter::finish() {
    const Lock lock{mutex_};
    finishing_ = true;
    work_.notify_one();
}

template <class Done>
bool LogWriter::await(Lock& lock, SteadyClock::time_point deadline, bool patient, Done done) {
    while (!done() && (patient || !hangs())) {
        const auto now = SteadyClock::now();
        if (now >= deadline) return false;
        progress_.wait_until(lock, std::min(deadline, now + 100ms));
    }
    return true;
}

void LogWriter::await_open() {
    Lock lock{mutex_};
    await(lock, SteadyClock::time_point::max(), false, [this] { return opened_; });
    if (refusal_) std::rethrow_exception(refusal_);
}

bool LogWriter::await_room(SteadyClock::duration most) {
    Lock lock{mutex_};
    return await(lock, SteadyClock::now() + most, source_waits_,
                 [this] { return gives_up() || queued_bytes_ <= limits_.queue_bytes / 2; });
}

void LogWriter::await_end() {
    Lock lock{mutex_};
    await(lock, SteadyClock::time_point::max(), source_waits_ || has_reader_,
          [this] { return ended_; });
    if (ended_) return;
    const auto lost = dropped_ + queue_.size();
    lock.unlock();
    log::error("{}: writing has stalled; {} record(s) were not written", path_, lost);
}

void LogWriter::run() {
    block_signals();
    Lock lock{mutex_};
    open_first(lock);
    const auto has_work = [this] { return !queue_.empty() || finishing_; };
    while (!queue_.empty() || !finishing_ || sync_due_) {
        if (sync_due_ && (SteadyClock::now() >= *sync_due_ || (finishing_ && queue_.empty()))) {
            sync_due_.reset();
            const auto failure = on_disk(lock, [this](const auto&) {
                if (file_) file_->sync();
            });
            if (failure) unsynced_lost_ += written_ - synced_;
            synced_ = written_;
            if (failure) set_problem(lock, failure.words);
        } else if (!queue_.empty()) {
            write_next(lock);
        } else if (sync_due_) {
            work_.wait_until(lock, *sync_due_, has_work);
        } else {
            work_.wait(lock, has_work);
        }
    }
    on_disk(lock, [this, dropped = dropped_](const auto&) {
        file_.reset();
        if (dropped > 0) log::warning("{}: {} record(s) were not written", path_, dropped);
    });
    ended_ = true;
    progress_.notify_all();
}

void LogWriter::open(const LogSettings& settings) {
    file_ = open_(settings, was_open_);
    was_open_ = true;
}

void LogWriter::open_first(Lock& lock) {
    const auto try_open = [this](const LogSettings& settings) { open(settings); };
    auto failure = on_disk(lock, try_open);
    // The log that had the path before may be just about to let go of it.
    for (int tries = 0; tries < 10 && failure.path_in_use; ++tries) {
        work_.wait_for(lock, 100ms);
        failure = on_disk(lock, try_open);
    }
    has_reader_ = file_ && file_->has_reader();
    reader_to_come_ = failure.code == ENXIO;
    if (file_ && !last_stamp_) last_stamp_ = file_->last_stamp();
    if (failure && !failure.may_pass())
        refusal_ = failure.thrown;
    else if (failure)
        set_problem(lock, failure.words);
    opened_ = true;
    progress_.notify_all();
}

void LogWriter::write_next(Lock& lock) {
    const auto progress = [this] {
        const Lock inner{mutex_};
        busy_since_ = SteadyClock::now();
    };
    const bool last_try = finishing_;
    const auto failure = on_disk(lock, [&, &record = queue_.front()](const LogSettings& settings) {
        if (file_ && !file_->in_place()) file_.reset();
        if (!file_) open(settings);
        file_->append(record, settings, progress);
    });
    has_reader_ = file_ && file_->has_reader();
    reader_to_come_ = failure.code == ENXIO;
    if (!failure || failure.record_refused) {
        ++(failure ? dropped_ : written_);
        pop();
    } else if (last_try && !(source_waits_ && reader_to_come_)) {
        for (; !queue_.empty(); pop()) ++dropped_;
    }
    if (!failure && !sync_due_) {
        const std::chrono::duration<double> delay{settings_.sync_every_s};
        sync_due_ = SteadyClock::now() + std::chrono::duration_cast<SteadyClock::duration>(delay);
    }
    set_problem(lock, failure.words);
    if (failure && !queue_.empty()) pause_after_failure(lock);
}

/// Longer for a large record, of which each try on a nearly full card writes a part in vain.
void LogWriter::pause_after_failure(Lock& lock) {
    const auto megabytes = static_cast<int>(queue_.front().memory_bytes() >> 20);
    const auto last_try_is_due = [this] {
        return finishing_ && !(source_waits_ && reader_to_come_);
    };
    work_.wait_for(lock, limits_.retry_pause * (1 + 10 * megabytes), last_try_is_due);
}

/// Runs `action` without the lock, and returns what it threw.
LogWriter::Failure LogWriter::on_disk(Lock& lock,
                                      const std::function<void(const LogSettings&)>& action) {
    const auto settings = settings_;
    busy_since_ = SteadyClock::now();
    lock.unlock();
    Failure failure;
    try {
        action(settings);
    } catch (const std::exception& error) {
        const auto* const call = dynamic_cast<const std::system_error*>(&error);
        failure = {std::current_exception(), error.what(), call ? call->code().value() : 0,
                   typeid(error) == typeid(PathInUse), typeid(error) == typeid(RecordRefused)};
    }
    lock.lock();
    busy_since_.reset();
    return failure;
}

void LogWriter::set_problem(Lock& lock, std::optional<std::string> problem) {
    problem_ = problem;
    progress_.notify_all();
    const bool news = problem ? problem_warning_.allow() : problem_logged_;
    if (!news) return;
    problem_logged_ = problem.has_value();
    const auto dropped = dropped_;
    busy_since_ = SteadyClock::now();  // Standard error may be on the same disk.
    lock.unlock();
    if (problem)
        log::warning("{}: {}", path_, *problem);
    else
        log::info("{}: writing again; {} record(s) dropped so far", path_, dropped);
    lock.lock();
    busy_since_.reset();
}

void LogWriter::pop() {
    queued_bytes_ -= queue_.front().memory_bytes();
    queue_.pop_front();
    if (queue_.empty()) overflowing_ = false;
}

}  // namespace spectrad::logs
