#include "core/log.h"

#include <poll.h>
#include <spdlog/async_logger.h>
#include <spdlog/details/thread_pool.h>
#include <spdlog/sinks/base_sink.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ext/stdio_sync_filebuf.h>
#include <iostream>

#include "core/file_descriptor.h"
#include "core/files.h"
#include "core/text.h"

namespace spectrad::log {
namespace {

using spdlog::details::log_msg;
using spdlog::details::thread_pool;

constexpr std::size_t most_waiting = 512;
/// The level of what others write to stderr, which is passed on as it is.
constexpr auto verbatim = spdlog::level::critical;

/// The lines that have been queued, and those of them that have been written or dropped.
std::atomic<unsigned> posted, settled;

/// systemd names the journal's stream, since a child inherits the variable but maybe not the
/// stream.
bool goes_to_journal() {
    static const bool answer = [] {
        const char* const stream = std::getenv("JOURNAL_STREAM");
        const auto id = file_id(STDERR_FILENO);
        return stream && id && stream == fmt::format("{}:{}", id->device, id->inode);
    }();
    return answer;
}

class StandardError final : public spdlog::sinks::base_sink<std::mutex> {
public:
    /// `queue` is the one whose thread writes here, if there is one.
    explicit StandardError(std::shared_ptr<thread_pool> queue = {}) : queue_{std::move(queue)} {}

private:
    void sink_it_(const log_msg& message) override {
        if (!queue_) return put(message);
        const auto dropped = static_cast<unsigned>(queue_->overrun_counter());
        if (const auto more = dropped - std::exchange(dropped_, dropped))
            put({message.time,
                 {},
                 "",
                 spdlog::level::warn,
                 fmt::format("{}{} line(s) of this log were dropped, since it was not read in time",
                             journal_priority(Level::warning), more)});
        put(message);
        settled = ++written_ + dropped_;
        // Left in its queue, spdlog's thread would wake every 10 s.
        posted.wait(settled);
    }
    void flush_() override {}

    void put(const log_msg& message) {
        spdlog::memory_buf_t line;
        if (message.level == verbatim)
            line.append(message.payload);
        else
            formatter_->format(message, line);
        std::ignore = try_write_all(STDERR_FILENO, {line.data(), line.size()});
    }

    std::shared_ptr<thread_pool> queue_;
    unsigned written_ = 0, dropped_ = 0;
};

using Logger = std::shared_ptr<spdlog::logger>;

/// Never destroyed: a thread that was abandoned in a driver may still log during exit.
const Logger* kept(const Logger& logger) {
    logger->set_pattern(goes_to_journal() ? "%v" : "%Y-%m-%dT%H:%M:%S.%eZ %l: %v",
                        spdlog::pattern_time_type::utc);
    // The usual handler writes to stderr, which may lead back here.
    logger->set_error_handler([](const std::string&) {});
    return new Logger{logger};
}

std::atomic<const Logger*> queued;

void post(spdlog::level::level_enum level, spdlog::string_view_t text) {
    if (const auto* const logger = queued.load()) {
        ++posted;
        posted.notify_one();
        return (*logger)->log(level, text);
    }
    static const auto* const direct =
        kept(std::make_shared<spdlog::logger>("", std::make_shared<StandardError>()));
    (*direct)->log(level, text);
}

/// Its thread takes no signals, since their handlers may wait for it.
std::shared_ptr<thread_pool> start_queue() {
    sigset_t all, before;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_SETMASK, &all, &before);
    auto queue = std::make_shared<thread_pool>(
        most_waiting, 1, [] { ::pthread_setname_np(::pthread_self(), "stderr"); });
    ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return queue;
}

/// Drivers print too, as librtlsdr does each time it opens a stick.
void queue_standard_streams() {
    const auto pass_on = [](void*, const char* bytes, std::size_t count) {
        post(verbatim, {bytes, count});
        return static_cast<ssize_t>(count);
    };
    auto* const stream = ::fopencookie(nullptr, "w", {.write = pass_on});
    if (!stream) throw std::bad_alloc{};
    std::setvbuf(stream, nullptr, _IONBF, 0);
    stderr = stream;
    static auto* const buffer = new __gnu_cxx::stdio_sync_filebuf<char>{stream};
    std::cerr.rdbuf(buffer);
    std::clog.rdbuf(buffer);
}

void flush_and_abort(int number) {
    flush();
    std::signal(number, SIG_DFL);
    std::raise(number);
}

}  // namespace

std::string_view journal_priority(Level level) noexcept {
    constexpr std::array priorities{"<6>", "<4>", "<3>"};
    return goes_to_journal() ? priorities[static_cast<std::size_t>(level)] : "";
}

void write(Level level, std::string_view message) noexcept {
    constexpr std::array levels{spdlog::level::info, spdlog::level::warn, spdlog::level::err};
    post(levels[static_cast<std::size_t>(level)],
         std::string{journal_priority(level)} + printable(message));
}

void never_wait() {
    if (queued) return;
    const auto queue = start_queue();
    queued = kept(
        std::make_shared<spdlog::async_logger>("", std::make_shared<StandardError>(queue), queue,
                                               spdlog::async_overflow_policy::overrun_oldest));
    queue_standard_streams();
    // A library that gives up says why, and then exits or aborts.
    std::atexit(flush);
    std::signal(SIGABRT, flush_and_abort);
}

void flush() noexcept {
    // While stderr has room, its thread is most likely only waiting for a processor.
    constexpr int longest_ms = 1000, longest_blocked_ms = 200;
    const unsigned wanted = posted;
    for (int waited_ms = 0, blocked_ms = 0;
         waited_ms < longest_ms && blocked_ms < longest_blocked_ms; waited_ms += 2) {
        if (static_cast<int>(settled - wanted) >= 0) return;
        pollfd room{STDERR_FILENO, POLLOUT, 0};
        if (::poll(&room, 1, 0) == 0) blocked_ms += 2;
        ::poll(nullptr, 0, 2);
    }
}

}  // namespace spectrad::log
