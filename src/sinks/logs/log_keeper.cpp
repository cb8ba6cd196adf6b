#include "sinks/logs/log_keeper.h"

#include <algorithm>

#include "core/errors.h"
#include "sinks/logs/log_output.h"

namespace spectrad {
namespace {

std::string refusal(const LogSettings& settings, std::string_view cause) {
    return fmt::format("cannot keep a {} log in {}: {}", name_of(settings.format), settings.path,
                       cause);
}

/// A unit's sandbox makes all but its own folders read-only.
std::string advice() {
    const char* const folder = std::getenv("STATE_DIRECTORY");
    return folder ? fmt::format("; this service may write in {}", folder) : "";
}

void await_open(logs::LogWriter& writer, const LogSettings& settings) {
    try {
        writer.await_open();
    } catch (const InputError& error) {
        throw InputError{refusal(settings, error.what())};
    } catch (const std::system_error& error) {
        throw std::runtime_error{refusal(settings, error.what() + advice())};
    } catch (const std::exception& error) {
        throw std::runtime_error{refusal(settings, error.what())};
    }
}

}  // namespace

std::shared_ptr<logs::LogWriter> LogKeeper::writer_for(const LogSettings& settings) {
    std::unique_lock lock{mutex_};
    if (const auto log = std::ranges::find(open_, settings.path, &Log::path); log != open_.end()) {
        if (log->format == settings.format) return log->writer;
        throw InputError{refusal(settings, fmt::format("it is a {} log", name_of(log->format)))};
    }
    auto writer = logs::LogWriter::start(settings, {}, [was_open = false](const auto& now) mutable {
        auto file = was_open ? logs::reopen_log_file(now) : logs::open_log_file(now);
        was_open = true;
        return file;
    });
    open_.push_back({settings.path, settings.format, writer});
    lock.unlock();
    await_open(*writer, settings);  // After a throw, keep_only() ends it.
    return writer;
}

void LogKeeper::reserve(const LogSettings& settings) { writer_for(settings); }

std::unique_ptr<Output> LogKeeper::open(const LogSettings& settings, const Identity& identity,
                                        const LogSource& source) {
    auto writer = writer_for(settings);
    writer->configure(settings, source.waits);
    return logs::make_log_output(std::move(writer), settings, identity, source);
}

void LogKeeper::keep_only(std::span<const LogSettings> wanted) {
    const std::lock_guard lock{mutex_};
    std::erase_if(closing_, [this](const auto& writer) {
        if (!writer->has_ended()) return false;
        lost_by_closed_ += writer->lost();
        return true;
    });
    std::erase_if(open_, [&](const Log& log) {
        if (std::ranges::count(wanted, log.path, &LogSettings::path) > 0) return false;
        log.writer->finish();
        closing_.push_back(log.writer);
        return true;
    });
}

void LogKeeper::close() {
    keep_only({});
    std::unique_lock lock{mutex_};
    const auto closing = closing_;
    lock.unlock();
    for (const auto& writer : closing) writer->await_end();
}

std::uint64_t LogKeeper::records_lost(bool at_exit) const {
    const std::lock_guard lock{mutex_};
    auto lost = lost_by_closed_;
    const auto add = [&](const logs::LogWriter& writer) {
        lost += at_exit ? writer.queued() : 0;
        lost += writer.lost();
    };
    for (const auto& log : open_) add(*log.writer);
    for (const auto& writer : closing_) add(*writer);
    return lost;
}

}  // namespace spectrad
