#include "sinks/history/writer.h"

#include "core/background.h"
#include "core/units.h"

namespace spectrad::history {
namespace {

using namespace std::chrono_literals;

/// Longer than a card takes for a batch, and than SQLite waits for a reader.
constexpr auto longest_write = 15s;

bool may_pass(const std::exception_ptr& failure) try {
    std::rethrow_exception(failure);
} catch (const std::system_error& error) {
    const int code = error.code().value();
    return code == ENOSPC || code == EDQUOT || code == EIO;
} catch (const std::exception& error) {
    return dynamic_cast<const PassingTrouble*>(&error) != nullptr;
}

}  // namespace

std::shared_ptr<Writer> Writer::start(const Settings& settings) {
    auto writer = std::make_shared<Writer>(settings);
    in_background("history", [writer] { writer->run(); });
    return writer;
}

void Writer::configure(const Settings& settings, bool source_waits) {
    const Lock lock{mutex_};
    settings_ = settings;
    source_waits_ = source_waits;
    work_.notify_one();
}

void Writer::push(Record record, std::size_t extra_bytes) {
    const Lock lock{mutex_};
    const auto bytes = record.memory_bytes();
    const bool full = queued_bytes_ > 4 * batch_bytes + extra_bytes + largest_record_;
    if (status_.ended || (full && (!source_waits_ || failing_))) {
        ++status_.dropped;
        if (!failing_) set_problem("writing is too slow, and records are being dropped");
        return;
    }
    if (queue_.empty()) oldest_came_ = SteadyClock::now();
    largest_record_ = std::max(largest_record_, bytes);
    queued_bytes_ += bytes;
    ++status_.queued;
    queue_.push_back(std::move(record));
    if (queue_.size() == 1 || queued_bytes_ >= batch_bytes) work_.notify_one();
}

void Writer::count_dropped(std::uint64_t records) {
    const Lock lock{mutex_};
    status_.dropped += records;
}

void Writer::count_refused(std::string_view cause) {
    const Lock lock{mutex_};
    ++status_.dropped;
    set_problem(std::string{cause});
}

WriterStatus Writer::status() {
    const Lock lock{mutex_};
    if (hangs() && !failing_) set_problem("writing has stalled");
    return status_;
}

void Writer::hurry() {
    const Lock lock{mutex_};
    settings_.sync_every_s = 0;
    work_.notify_one();
}

void Writer::finish() {
    const Lock lock{mutex_};
    finishing_ = true;
    work_.notify_one();
}

bool Writer::hangs() const {
    return busy_since_ && SteadyClock::now() - *busy_since_ > longest_write;
}

void Writer::await_open() {
    Lock lock{mutex_};
    progress_.wait_for(lock, 5s, [this] { return opened_; });
    if (refusal_) std::rethrow_exception(refusal_);
}

bool Writer::await_room() {
    Lock lock{mutex_};
    return progress_.wait_for(lock, 200ms, [this] {
        return !source_waits_ || failing_ || queued_bytes_ <= 2 * batch_bytes;
    });
}

void Writer::await_end() {
    Lock lock{mutex_};
    while (!status_.ended && (source_waits_ || !hangs())) progress_.wait_for(lock, 100ms);
}

void Writer::run() {
    block_signals();
    Lock lock{mutex_};
    if (const auto failure = try_on_disk(lock); failure && !may_pass(failure)) refusal_ = failure;
    opened_ = true;
    progress_.notify_all();
    while (await_batch(lock)) {
        const bool last_try = finishing_;
        if (!try_on_disk(lock))
            end_batch(status_.written);
        else if (last_try)
            end_batch(status_.dropped);
        else  // Each try on a nearly full card writes a part in vain.
            work_.wait_for(lock, std::clamp(sync_every(), 1000ms, 10'000ms),
                           [this] { return finishing_; });
    }
    if (status_.dropped > 0)
        log::warning("{}: {} record(s) were not written", path_, status_.dropped);
    lock.unlock();
    store_.reset();
    lock.lock();
    status_.ended = true;
    progress_.notify_all();
}

std::chrono::milliseconds Writer::sync_every() const {
    return std::chrono::milliseconds{static_cast<std::int64_t>(settings_.sync_every_s * 1000)};
}

/// False at the end.
bool Writer::await_batch(Lock& lock) {
    if (!batch_.empty()) return true;
    work_.wait(lock, [this] { return !queue_.empty() || finishing_; });
    while (!finishing_ && !failing_ && queued_bytes_ < batch_bytes &&
           SteadyClock::now() < oldest_came_ + sync_every())
        work_.wait_until(lock, oldest_came_ + sync_every());
    for (std::size_t bytes = 0; !queue_.empty() && bytes < 2 * batch_bytes; queue_.pop_front())
        bytes += batch_.emplace_back(std::move(queue_.front())).memory_bytes();
    return !batch_.empty();
}

/// Returns what that threw.
std::exception_ptr Writer::try_on_disk(Lock& lock) {
    const auto settings = settings_;
    busy_since_ = SteadyClock::now();
    lock.unlock();
    std::exception_ptr failure;
    std::optional<std::string> problem;
    std::uint64_t file_bytes = 0;
    try {
        write_batch(settings);
        file_bytes = store_->file_bytes();
    } catch (const std::exception& error) {
        failure = std::current_exception();
        problem = error.what();
    }
    lock.lock();
    busy_since_.reset();
    failing_ = problem.has_value();
    if (!failing_) status_.file_bytes = file_bytes;
    if (opened_ || !failure || may_pass(failure)) set_problem(std::move(problem));
    progress_.notify_all();
    return failure;
}

void Writer::write_batch(const Settings& settings) {
    if (store_ && !store_->is_in_place()) store_.reset();
    try {
        if (!store_) store_.emplace(path_);
        if (batch_.empty() || store_->append(batch_, settings.most_bytes)) return;
    } catch (const Damaged& damage) {
        set_aside(damage);
        store_.emplace(path_).append(batch_, settings.most_bytes);
        return;
    }
    if (small_disk_warning_.allow())
        log::warning(
            "{}: its disk is nearly full, so it stays at {} and ages sooner than "
            "'max_size' asks",
            path_, format_bytes(store_->file_bytes()));
}

void Writer::set_aside(const Damaged& damage) {
    // A link stays, so that the new file is on the same disk.
    const auto file = std::filesystem::canonical(path_);
    const auto aside = fmt::format("{}.damaged-{}", file.native(), utc_now_ns() / 1'000'000'000);
    store_.reset();
    std::filesystem::rename(file, aside);
    log::error("{}: {}; it is now {}, and a new history begins", path_, damage.what(), aside);
}

void Writer::end_batch(std::uint64_t& tally) {
    for (const auto& record : batch_) queued_bytes_ -= record.memory_bytes();
    tally += batch_.size();
    status_.queued -= batch_.size();
    batch_.clear();
    progress_.notify_all();
}

void Writer::set_problem(std::optional<std::string> problem) {
    status_.problem = std::move(problem);
    if (status_.problem ? !problem_warning_.allow() : !problem_logged_) return;
    problem_logged_ = status_.problem.has_value();
    if (status_.problem)
        log::warning("{}: {}", path_, *status_.problem);
    else
        log::info("{}: writing again; {} record(s) dropped so far", path_, status_.dropped);
}

}  // namespace spectrad::history
